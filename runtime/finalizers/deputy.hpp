#pragma once

#include <exception>
#include <utility>

#include <tessera/runtime/threads/service_thread.hpp>

namespace tessera::internals {

/// A thread of normal priority beside the finalizer's. It does that thread's dealings with the
/// collector, which at low priority would keep the whole program waiting, and between them it calls
/// `watch`.
class Deputy {
 public:
  Deputy(const CpuAffinity& affinity, Duration interval, std::function<void()> watch) {
    thread_.start("the finalizer's deputy", affinity, [this, interval, watch = std::move(watch)] {
      while (thread_.sleep(interval)) {
        if (const auto* job = job_.exchange(nullptr)) serve(*job);
        watch();
      }
    });
  }

  /// Returns when `job` has run, and throws what that threw. For one caller at a time.
  void run(const std::function<void()>& job) {
    const std::uint64_t served = served_.count();
    job_.store(&job);
    thread_.wake();
    served_.wait_until(served);
    if (failure_) std::rethrow_exception(std::exchange(failure_, {}));
  }

 private:
  void serve(const std::function<void()>& job) {
    try {
      job();
    } catch (...) {
      failure_ = std::current_exception();
    }
    served_.raise();
  }

  std::atomic<const std::function<void()>*> job_ = nullptr;
  std::exception_ptr failure_;
  Signal served_;
  ServiceThread thread_;
};

}  // namespace tessera::internals
