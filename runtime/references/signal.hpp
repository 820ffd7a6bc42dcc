#pragma once

#include <condition_variable>
#include <mutex>

#include <tessera/runtime/events/records.hpp>

namespace tessera {

/// A timeout of `nanoseconds::max()` must not wrap round into the past.
inline Clock::time_point deadline_after(Duration timeout) {
  return Clock::now() + std::min<Duration>(timeout, std::chrono::years{100});
}

/// Lets threads sleep until something has happened since they last looked. Raising it takes no lock
/// unless one sleeps.
class Signal {
 public:
  std::uint64_t count() const { return count_.load(); }

  // Sequential consistency: a waiter either is counted here or sees the new count.
  void raise() {
    count_.fetch_add(1);
    if (waiters_.load() == 0) return;
    const std::scoped_lock lock{mutex_};
    raised_.notify_all();
  }

  /// False if the deadline came first.
  bool wait_until(std::uint64_t seen,
                  Clock::time_point deadline = deadline_after(Duration::max())) {
    std::unique_lock lock{mutex_};
    waiters_.fetch_add(1);
    const bool was_raised = raised_.wait_until(lock, deadline, [&] { return count() != seen; });
    waiters_.fetch_sub(1);
    return was_raised;
  }

 private:
  std::atomic<std::uint64_t> count_ = 0;
  std::atomic<unsigned> waiters_ = 0;
  std::mutex mutex_;
  std::condition_variable raised_;
};

}  // namespace tessera
