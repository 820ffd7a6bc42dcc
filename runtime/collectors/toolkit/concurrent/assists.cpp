// MarkingCycle's dealings with mutators that get ahead of it.

#include <tessera/runtime/collectors/toolkit/concurrent/marking_cycle.hpp>

namespace tessera::internals {

double MarkingCycle::progress(double expected_live) const {
  constexpr double kMarkingShare = 0.75;  // The follow-up has the rest.
  if (phase() == CyclePhase::following_up)
    return follow_up_ == nullptr ? 1 : kMarkingShare + (1 - kMarkingShare) * follow_up_->progress();
  if (phase() == CyclePhase::clearing) return kMarkingShare;
  const auto traced = static_cast<double>(marker_.traced_bytes());
  return kMarkingShare * std::min(traced / std::max(expected_live, 1.0), 1.0);
}

void MarkingCycle::await_phase_end(MutatorState& self, Clock::time_point deadline) {
  Safepoints& safepoints = toolkit_.world.safepoints();
  const CyclePhase awaited = phase();
  const std::uint64_t cycle = count();
  if (awaited == CyclePhase::idle || awaited == CyclePhase::reclaiming) return;
  const Participant::Delay delay{self};
  const auto has_ended = [&] {
    return phase() != awaited || count() != cycle || Clock::now() >= deadline;
  };
  while (!has_ended() && !toolkit_.controls.has_hold() &&
         assist(self, kShortestAssist) == Assist::interrupted) {
    safepoints.poll(self);
  }
  const SafeScope safe{safepoints, self};
  sleepers_.fetch_add(1, std::memory_order_relaxed);
  for (std::uint64_t seen = phase_changes_.count(); !has_ended(); seen = phase_changes_.count())
    phase_changes_.wait_until(seen, deadline);
  sleepers_.fetch_sub(1, std::memory_order_relaxed);
}

MarkingCycle::Assist MarkingCycle::assist(MutatorState& self, double share_of_goal) {
  const Uncounted uncounted;
  const CyclePhase now = phase();
  if (!self.may_volunteer || is_own_thread(self)) return Assist::refused;
  if (toolkit_.options.marking_threads != 0) return Assist::refused;
  for (std::size_t worker = own_workers_; worker < is_worker_taken_.size(); ++worker) {
    // Acquire and release pass the worker's private state from one mutator to the next.
    std::atomic<bool>& is_taken = is_worker_taken_[worker];
    if (is_taken.load(std::memory_order_relaxed) ||
        is_taken.exchange(true, std::memory_order_acquire)) {
      continue;
    }
    const auto deadline = Clock::now() + toolkit_.options.pause_goal * share_of_goal;
    const bool ran_out = work(
        now, worker, [&] { return self.is_asked() || Clock::now() > deadline; },
        WorkPool::WhenIdle::leave);
    is_taken.store(false, std::memory_order_release);
    if (ran_out) has_idle_assistant_.store(true, std::memory_order_relaxed);
    return ran_out ? Assist::ran_out : Assist::interrupted;
  }
  return Assist::refused;
}

bool MarkingCycle::work(CyclePhase phase, std::size_t worker, const WorkPool::Stop& stop,
                        WorkPool::WhenIdle when_idle) {
  const auto start = Clock::now();
  bool ran_out = false;
  if (phase == CyclePhase::clearing) {
    has_assisted_clearing_.store(true);  // before it takes any: see CycleSteps::concurrent_clear
    while (!ran_out && !stop()) ran_out = !marker_.process_some();
  } else if (phase == CyclePhase::marking) {
    ran_out = marker_.work(worker, stop, when_idle);
  } else {
    ran_out = follow_up_ == nullptr || follow_up_->work(worker, stop, when_idle);
  }
  work_time_.fetch_add((Clock::now() - start).count(), std::memory_order_relaxed);
  return ran_out;
}

}  // namespace tessera::internals
