#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

#include <tessera/runtime/events/records.hpp>
#include <tessera/runtime/mutators/threads.hpp>

namespace tessera {

/// A thread of normal priority beside the finalizer's. It does that thread's dealings with the
/// collector, which at low priority would keep the whole program waiting, and between them it calls
/// `watch`.
class Deputy {
 public:
  Deputy(Duration interval, std::function<void()> watch)
      : thread_{start_thread("the finalizer's deputy", [this, interval, watch = std::move(watch)](
                                                           const std::stop_token& stop) {
          while (!stop.stop_requested()) {
            serve(stop, interval);
            watch();
          }
        })} {}

  /// Returns when `job` has run, and throws what that threw. For one caller at a time.
  void run(const std::function<void()>& job) {
    std::unique_lock lock{mutex_};
    job_ = &job;
    changed_.notify_all();
    changed_.wait(lock, [&] { return job_ == nullptr; });
    if (failure_) std::rethrow_exception(std::exchange(failure_, {}));
  }

 private:
  void serve(const std::stop_token& stop, Duration interval) {
    std::unique_lock lock{mutex_};
    if (!changed_.wait_for(lock, stop, interval, [&] { return job_ != nullptr; })) return;
    try {
      (*job_)();
    } catch (...) {
      failure_ = std::current_exception();
    }
    job_ = nullptr;
    changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable_any changed_;
  const std::function<void()>* job_ = nullptr;
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace tessera
