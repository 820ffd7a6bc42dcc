#include <sched.h>

#include <tessera/regions/race_points.hpp>
#include <tessera/runtime/threads/backoff.hpp>
#include <tessera/runtime/threads/futex.hpp>
#include <tessera/runtime/threads/safepoints.hpp>

// Every atomic here is sequentially consistent: none is on a fast path, and the limit needs it. The
// coordinator sets kAsked and then zeroes the limit, while a mutator restores its limit and then
// reads kAsked, so one of them sees the other's store. The state word carries a thread's writes to
// the coordinator and back, and unanswered_ carries those of a thread that answers for itself.

namespace tessera::internals {
namespace {

// A thread that has a core answers sooner than a sleeping one could be woken.
constexpr std::chrono::microseconds kSpin{20};

// After that, it may be queued behind this very thread. Yielding lets it in and keeps this core
// awake: a thread that sleeps is often woken on the core of its waker, with its own left idle. In a
// crowd nobody yields, since that would cost a turn behind all the others.
constexpr std::chrono::microseconds kLongestYielding{200};

// Longer than the serial steps between the phases of a young pause, and than a small pause.
constexpr std::chrono::microseconds kLongestStandBy{300};

}  // namespace

void Safepoints::enter_safe(Participant& self) {
  if ((self.state_.fetch_or(Participant::kSafe) & Participant::kAsked) == 0) return;
  self.answered_at_ = Clock::now();
  answer(self);
}

void Safepoints::leave_safe(Participant& self) {
  std::uint32_t state = Participant::kSafe;
  while (!self.state_.compare_exchange_weak(
      state, state == Participant::kSafe ? 0 : state | Participant::kWaiting)) {
  }
  if (state != Participant::kSafe) await_release(self);
}

void Safepoints::poll(Participant& self) {
  if (!self.is_asked()) return;
  self.state_.fetch_or(Participant::kSafe | Participant::kWaiting);
  self.answered_at_ = Clock::now();
  const bool has_seat = action_ == nullptr && self.may_volunteer &&
                        sched_getcpu() != coordinator_cpu_.load() && volunteers_.take_seat();
  answer(self);
  if (has_seat) stand_by(self);
  await_release(self);
}

bool Safepoints::join_stop(Participant& self) {
  for (const auto start = Clock::now(); !self.is_asked(); relax()) {
    if (!coordinator_.is_held() || Clock::now() - start > kSpin) return false;
  }
  poll(self);
  return true;
}

unsigned Safepoints::count_running(unsigned most, Counted counted) {
  const std::scoped_lock lock{threads_mutex_};
  unsigned count = 0;
  for (const Participant* thread : threads_) {
    if ((thread->state_.load() & Participant::kSafe) == 0 && thread->may_volunteer &&
        (counted == Counted::all || thread->is_programs) && ++count == most)
      break;
  }
  return count;
}

void Safepoints::add(Participant& thread) {
  const std::scoped_lock lock{threads_mutex_};
  threads_.push_back(&thread);
}

void Safepoints::remove(Participant& thread) {
  const std::scoped_lock lock{threads_mutex_};
  std::erase(threads_, &thread);
}

void Safepoints::stand_by(Participant& self) {
  volunteers_.stand_by(kLongestStandBy, [&] {
    if ((self.state_.load() & Participant::kSafe) == 0) return true;
    const std::uint32_t left = unanswered_.load();
    const Duration waited = Clock::now() - self.answered_at_;
    if (left == 0 || waited < kSpin) return false;
    if (is_crowded_.load() || waited > kLongestYielding) return true;
    std::this_thread::yield();
    return false;
  });
}

void Safepoints::await_release(Participant& self) {
  const Participant::Delay delay{self};
  for (;;) {
    const std::uint32_t releases = releases_.load();
    if ((self.state_.load() & Participant::kSafe) == 0) return;
    race_point();
    futex_wait(releases_, releases);
  }
}

void Safepoints::handshake(const std::function<void(Participant&)>& action) {
  action_ = &action;
  ask_all();
  wake_released();
  await_answers();
  action_ = nullptr;
}

const Participant* Safepoints::stop_all() {
  Clock::time_point latest = Clock::now();
  coordinator_cpu_.store(sched_getcpu());
  ask_all();
  await_answers();
  const Participant* last = nullptr;
  for (const Participant* thread : threads_) {
    if (thread->answered_at_ < latest) continue;
    latest = thread->answered_at_;
    last = thread;
  }
  return last;
}

void Safepoints::resume_all() {
  for (Participant* thread : threads_) release(*thread);
  wake_released();
}

void Safepoints::ask_all() {
  unanswered_.store(static_cast<std::uint32_t>(threads_.size()));
  unsigned to_stop = 0;
  for (Participant* thread : threads_) {
    if ((thread->state_.fetch_or(Participant::kAsked) & Participant::kSafe) != 0) {
      answer(*thread);
    } else {
      race_point();
      thread->limit.store(0);
      ++to_stop;
    }
  }
  is_crowded_.store(to_stop > volunteers_.seats() + 1);
}

void Safepoints::answer(Participant& thread) {
  if (action_ != nullptr) {
    (*action_)(thread);
    release(thread);
  }
  race_point();
  if (unanswered_.fetch_sub(1) == 1 && is_coordinator_asleep_.load()) futex_wake_all(unanswered_);
}

// A waiting thread is made to run here, before it has woken. The next stop then has to wait for its
// next poll, so a string of pauses cannot starve it.
void Safepoints::release(Participant& thread) {
  std::uint32_t state = thread.state_.load();
  while (!thread.state_.compare_exchange_weak(
      state, (state & Participant::kWaiting) != 0 ? 0 : Participant::kSafe)) {
  }
}

void Safepoints::wake_released() {
  releases_.fetch_add(1);
  futex_wake_all(releases_);
}

void Safepoints::await_answers() {
  const auto start = Clock::now();
  bool has_reported = false;
  while (const std::uint32_t left = unanswered_.load()) {
    const Duration waited = Clock::now() - start;
    if (waited < kSpin) continue;
    if (waited < kLongestYielding && !is_crowded_.load()) {
      std::this_thread::yield();
      continue;
    }
    is_coordinator_asleep_.store(true);
    if (waited >= patience_ && !std::exchange(has_reported, true)) report_stragglers(waited);
    has_reported ? futex_wait(unanswered_, left)
                 : futex_wait(unanswered_, left, patience_ - waited);
  }
  is_coordinator_asleep_.store(false);
}

void Safepoints::report_stragglers(Duration waited) {
  for (const Participant* thread : threads_) {
    if (thread->state_.load() == Participant::kAsked) on_straggler_(*thread, waited);
  }
}

}  // namespace tessera::internals
