#pragma once

#include <tessera/runtime/threads/clock.hpp>
#include <tessera/runtime/threads/futex.hpp>

namespace tessera::internals {

/// Lets threads sleep until something has happened since they last looked. Raising it never waits.
class Signal {
 public:
  std::uint64_t count() const { return count_.load(); }

  // Sequential consistency: a waiter either is seen here or sees the new count.
  void raise() {
    count_.fetch_add(1);
    if (!has_waiters_.load() || !has_waiters_.exchange(false)) return;
    wakings_.fetch_add(1);
    futex_wake_all(wakings_);
  }

  /// False if the deadline came first.
  bool wait_until(std::uint64_t seen,
                  Clock::time_point deadline = deadline_after(Duration::max())) {
    for (;;) {
      const std::uint32_t wakings = wakings_.load();
      has_waiters_.store(true);
      if (count() != seen) return true;
      const Duration left = deadline - Clock::now();
      if (left <= Duration::zero()) return false;
      futex_wait(wakings_, wakings, left);
    }
  }

 private:
  std::atomic<std::uint64_t> count_ = 0;
  std::atomic<bool> has_waiters_ = false;
  std::atomic<std::uint32_t> wakings_ = 0;
};

}  // namespace tessera::internals
