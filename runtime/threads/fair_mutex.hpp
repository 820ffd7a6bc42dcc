#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>

namespace tessera::internals {

/// First come, first served. With std::mutex, a thread that asks for one pause after another takes
/// the lock again before any waiter has woken.
class FairMutex {
 public:
  void lock() {
    std::unique_lock guard{mutex_};
    std::condition_variable turn;
    queue_.push_back(&turn);
    turn.wait(guard, [&] { return queue_.front() == &turn; });
    queue_.front() = nullptr;
    is_held_.store(true, std::memory_order_relaxed);
  }

  void unlock() {
    const std::scoped_lock guard{mutex_};
    queue_.pop_front();
    is_held_.store(!queue_.empty(), std::memory_order_relaxed);
    if (!queue_.empty()) queue_.front()->notify_one();
  }

  /// Only a hint.
  bool is_held() const { return is_held_.load(std::memory_order_relaxed); }

 private:
  std::atomic<bool> is_held_ = false;
  std::mutex mutex_;
  std::deque<std::condition_variable*> queue_;  // the holder first
};

}  // namespace tessera::internals
