#pragma once

// Cooperative safepoints. A thread is either running, when it may touch the heap, or safe, when it
// may not. A coordinator asks every thread for an answer: a running thread gives it at its next
// poll, and the coordinator answers for a safe one, which cannot start running meanwhile. In a
// handshake the answer is an action, and each thread goes on at once. In a stop, none goes on until
// the coordinator resumes them all.

#include <functional>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include <tessera/regions/object/address.hpp>
#include <tessera/runtime/threads/clock.hpp>
#include <tessera/runtime/threads/fair_mutex.hpp>
#include <tessera/runtime/threads/volunteers.hpp>

namespace tessera::internals {

/// A thread that a stop must wait for.
class Participant {
 public:
  explicit Participant(std::string name) : name_{std::move(name)} {}

  const std::string& name() const { return name_; }
  bool is_asked() const { return (state_.load() & kAsked) != 0; }

  /// A mutator's allocation limit. Setting it to zero sends the next allocation or poll down the
  /// slow path, so the fast path makes one comparison for both purposes.
  std::atomic<Address> limit = 0;

  /// False for a thread of low priority, which could lose its core with a pause's work in hand.
  std::atomic<bool> may_volunteer = true;

  /// False for a collector's own thread. It is set before the thread attaches.
  bool is_programs = true;

  /// Counts a scope as time that the collector has kept this thread from its own work.
  class Delay : detail::NonCopyable {
   public:
    explicit Delay(Participant& thread) : thread_{thread} {
      if (thread_.delays_++ == 0) thread_.delayed_ -= Clock::now().time_since_epoch().count();
    }
    ~Delay() {
      if (--thread_.delays_ == 0) thread_.delayed_ += Clock::now().time_since_epoch().count();
    }

   private:
    Participant& thread_;
  };

  /// A clock that stands still during those delays. Any thread may read it.
  Duration own_time() const {
    const Duration delayed{delayed_.load()};
    return delayed < Duration::zero() ? -delayed : Clock::now().time_since_epoch() - delayed;
  }

 private:
  friend class Safepoints;
  static constexpr std::uint32_t kSafe = 1;
  static constexpr std::uint32_t kAsked = 2;
  static constexpr std::uint32_t kWaiting = 4;  // to run again

  std::atomic<std::uint32_t> state_ = kSafe;
  Clock::time_point answered_at_;
  unsigned delays_ = 0;
  // The sum of the delays. One word serves the readers because a delay first subtracts its start
  // and then adds its end: meanwhile the word is negative, and is minus the thread's own time.
  std::atomic<Duration::rep> delayed_ = 0;
  std::string name_;
};

class Safepoints {
 public:
  using OnStraggler = std::function<void(const Participant&, Duration waited)>;

  /// Reports each thread that takes longer than `patience` to answer, and goes on waiting.
  Safepoints(Duration patience, OnStraggler report, unsigned most_volunteers)
      : on_straggler_{std::move(report)}, patience_{patience}, volunteers_{most_volunteers} {}

  /// For a thread's own state.
  void enter_safe(Participant& self);
  void leave_safe(Participant& self);
  void poll(Participant& self);

  /// If another thread is about to stop the world, this waits through that stop and is true. That
  /// beats queueing for a pause of one's own, since a queue wakes one thread at a time.
  bool join_stop(Participant& self);

  /// How many threads of normal priority are running now, counting no further than `most`.
  enum class Counted : bool { all, programs };
  unsigned count_running(unsigned most, Counted counted = Counted::all);

  /// Held by whoever calls the functions below. Only a safe thread may wait for it.
  FairMutex& coordinator() { return coordinator_; }

  void add(Participant& thread);
  void remove(Participant& thread);

  /// Runs `action` once for each thread while that thread is safe. Calls may overlap.
  void handshake(const std::function<void(Participant&)>& action);

  /// Returns the last thread to stop, or null if all were safe already.
  const Participant* stop_all();
  void resume_all();
  Volunteers& volunteers() { return volunteers_; }

 private:
  void stand_by(Participant& self);
  void await_release(Participant& self);
  void ask_all();
  void answer(Participant& thread);
  static void release(Participant& thread);
  void wake_released();
  void await_answers();
  void report_stragglers(Duration waited);

  OnStraggler on_straggler_;
  Duration patience_;
  Volunteers volunteers_;
  FairMutex coordinator_;
  std::mutex threads_mutex_;  // for a reader that is not the coordinator
  std::vector<Participant*> threads_;
  const std::function<void(Participant&)>* action_ = nullptr;  // null during a stop
  alignas(kCacheLine) std::atomic<std::uint32_t> unanswered_ = 0;
  std::atomic<int> coordinator_cpu_ = 0;  // a volunteer there would only be in its way
  std::atomic<bool> is_crowded_ = false;  // many more threads were running than there are cores
  std::atomic<bool> is_coordinator_asleep_ = false;
  std::atomic<std::uint32_t> releases_ = 0;  // one word for all to sleep on: one call wakes them
};

/// Keeps a thread safe for a scope.
class SafeScope : detail::NonCopyable {
 public:
  SafeScope(Safepoints& safepoints, Participant& self) : safepoints_{safepoints}, self_{self} {
    safepoints_.enter_safe(self_);
  }
  ~SafeScope() { safepoints_.leave_safe(self_); }

 private:
  Safepoints& safepoints_;
  Participant& self_;
};

}  // namespace tessera::internals
