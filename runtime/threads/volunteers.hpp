#pragma once

// A thread that has just stopped for a pause still has its core, and its newest objects in that
// core's cache. So it stays awake for a moment and works for the pause. Waking another thread in
// its place is slower, and the kernel now and then queues that thread behind the one that woke it,
// for a whole scheduler tick.

#include <atomic>
#include <functional>

#include <tessera/regions/object/address.hpp>
#include <tessera/runtime/threads/clock.hpp>

namespace tessera::internals {

class Volunteers {
 public:
  /// At most this many threads stand by at once.
  explicit Volunteers(unsigned seats) : seats_{seats} {}

  unsigned seats() const { return seats_; }

  /// For a thread that is about to stop. If this is true, it must stand by.
  bool take_seat();

  /// Does each job that is offered, until `is_over()`, or until none has come for `patience`.
  void stand_by(Duration patience, const std::function<bool()>& is_over);

  /// For the pause's thread. The count is a hint: one may be about to leave, or have lost its core.
  unsigned present() const { return present_.load(std::memory_order_relaxed); }

  /// Lets each volunteer run a job once, for a scope. The end waits for those that have begun.
  class Offer : detail::NonCopyable {
   public:
    Offer(Volunteers& volunteers, const std::function<void()>& job);
    ~Offer();

   private:
    Volunteers& volunteers_;
  };

 private:
  bool try_job(std::uint64_t round);

  const unsigned seats_;
  alignas(kCacheLine) std::atomic<unsigned> present_ = 0;
  std::atomic<unsigned> working_ = 0;
  alignas(kCacheLine) std::atomic<std::uint64_t> round_ = 0;  // odd while a job is on offer
  const std::function<void()>* job_ = nullptr;
};

}  // namespace tessera::internals
