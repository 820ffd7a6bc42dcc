#pragma once

#include <functional>
#include <system_error>
#include <thread>

#include <tessera/regions/errors.hpp>
#include <tessera/regions/non_copyable.hpp>
#include <tessera/runtime/threads/cpu_affinity.hpp>
#include <tessera/runtime/threads/signal.hpp>

namespace tessera::internals {

/// Throws a ConfigurationError that says which thread the system refused.
template <class Work>
std::jthread start_thread(std::string_view which, Work work) {
  try {
    return std::jthread{std::move(work)};
  } catch (const std::system_error& error) {
    throw ConfigurationError{"cannot start " + std::string{which} + ": " + error.what()};
  }
}

/// A thread of the runtime's own, which sleeps until there is work for it. Its body is a loop of
/// the form `while (thread.sleep()) ...`.
class ServiceThread : detail::NonCopyable {
 public:
  ServiceThread() = default;
  ~ServiceThread() { stop(); }

  /// Throws ConfigurationError.
  void start(std::string_view which, const CpuAffinity& affinity, std::function<void()> body) {
    thread_ = start_thread(which, [&affinity, body = std::move(body)] {
      affinity.confine_this_thread();
      body();
    });
  }

  bool has_started() const { return thread_.joinable(); }

  /// For the body. A `wake` since the last sleep ends this one at once. False if it must return.
  bool sleep(Duration timeout = Duration::max()) {
    if (!is_stopping()) wakings_.wait_until(seen_, deadline_after(timeout));
    seen_ = wakings_.count();
    return !is_stopping();
  }

  void wake() { wakings_.raise(); }

  /// Waits for the body to return.
  void stop() {
    is_stopping_.store(true);
    wake();
    if (thread_.joinable()) thread_.join();
  }

  bool is_stopping() const { return is_stopping_.load(); }

 private:
  Signal wakings_;
  std::uint64_t seen_ = 0;
  std::atomic<bool> is_stopping_ = false;
  std::jthread thread_;
};

}  // namespace tessera::internals
