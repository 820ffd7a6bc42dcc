// MarkingCycle's dealings with mutators that get ahead of it.

#include <tessera/runtime/collectors/regional/marking_cycle.hpp>

namespace tessera::regional {
namespace {

// Marking's share of a cycle's work. Rebuilding has the rest.
constexpr double kMarkingShare = 0.75;

// In pause goals, for each allocation buffer.
constexpr double kShortestHelp = 0.05;
constexpr double kLongestHelp = 0.5;

}  // namespace

void MarkingCycle::assist_if_behind(MutatorState& self) {
  if (!is_concurrent() || toolkit_.controls.has_hold()) return;
  const double lag = policy::marking_lag(progress(), room_at_start_, pacing_.expected_room());
  if (lag <= 0 && !toolkit_.world.logs().has_backlog()) return;
  const auto start = Clock::now();
  if (help(self, std::clamp(lag, kShortestHelp, kLongestHelp)) == Help::refused) return;
  toolkit_.world.events().report(
      StallRecord{StallKind::marking_assist, self.name(), start, Clock::now() - start});
}

void MarkingCycle::await_phase_end(MutatorState& self) {
  Safepoints& safepoints = toolkit_.world.safepoints();
  const CyclePhase awaited = phase();
  const std::uint64_t cycle = count();
  if (awaited == CyclePhase::idle || awaited == CyclePhase::compacting) return;
  const Participant::Delay delay{self};
  const auto has_ended = [&] { return phase() != awaited || count() != cycle; };

  while (!has_ended() && !toolkit_.controls.has_hold() &&
         help(self, kShortestHelp) == Help::interrupted) {
    safepoints.poll(self);
  }
  const SafeScope safe{safepoints, self};
  std::unique_lock lock{mutex_};
  changed_.wait(lock, has_ended);
}

MarkingCycle::Help MarkingCycle::help(MutatorState& self, double goals) {
  const Uncounted uncounted;
  const CyclePhase now = phase();
  if (!self.may_volunteer || &self == &self_) return Help::refused;
  if (toolkit_.options.marking_threads != 0) return Help::refused;
  for (std::size_t lane = own_lanes_; lane < is_lane_taken_.size(); ++lane) {
    // Acquire and release pass the lane's private state from one helper to the next.
    std::atomic<bool>& is_taken = is_lane_taken_[lane];
    if (is_taken.load(std::memory_order_relaxed) ||
        is_taken.exchange(true, std::memory_order_acquire)) {
      continue;
    }
    const auto deadline = Clock::now() + toolkit_.options.pause_goal * goals;
    const bool ran_out = work(
        now, lane, [&] { return self.is_asked() || Clock::now() > deadline; },
        WorkPool::WhenIdle::leave);
    is_taken.store(false, std::memory_order_release);
    return ran_out ? Help::ran_out : Help::interrupted;
  }
  return Help::refused;
}

bool MarkingCycle::work(CyclePhase phase, std::size_t lane, const Marker::Stop& stop,
                        WorkPool::WhenIdle when_idle) {
  const auto start = Clock::now();
  bool ran_out = false;
  if (phase == CyclePhase::clearing) {
    has_helped_to_clear_.store(true);  // before it takes any: see concurrent_clear
    while (!ran_out && !stop()) ran_out = !marker_.settle_some();
  } else {
    ran_out = phase == CyclePhase::marking ? marker_.work(lane, stop, when_idle)
                                           : rebuild_.work(lane, stop, when_idle);
  }
  work_time_.fetch_add((Clock::now() - start).count(), std::memory_order_relaxed);
  return ran_out;
}

double MarkingCycle::progress() const {
  if (phase() == CyclePhase::rebuilding)
    return kMarkingShare + (1 - kMarkingShare) * rebuild_.progress();
  const auto traced = static_cast<double>(marker_.traced_bytes());
  return kMarkingShare * std::min(traced / std::max(expected_live_, 1.0), 1.0);
}

}  // namespace tessera::regional
