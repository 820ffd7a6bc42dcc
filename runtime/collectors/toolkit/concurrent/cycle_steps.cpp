#include <tessera/regions/race_points.hpp>
#include <tessera/runtime/collectors/toolkit/concurrent/cycle_steps.hpp>
#include <tessera/runtime/collectors/toolkit/verification/verifier.hpp>

namespace tessera {

CycleRecord CycleSteps::run() {
  pass(CyclePoint::before_marking);
  cycle_.run_(*this);
  record_.abandoned = !is_current();
  if (is_current()) enter(CyclePhase::reclaiming);
  record_.duration = Clock::now() - record_.start;
  return record_;
}

// The handshake fetches the SATB entries that threads still hold, which keeps the remark short.
void CycleSteps::concurrent_mark() {
  if (pause_team_ != nullptr) return;
  work_in_parallel("concurrent_mark");
  handshake([](MutatorState& mutator) { mutator.log.flush_satb(); });
  work_in_parallel("concurrent_mark");
}

bool CycleSteps::pause_remark() {
  if (pause_team_ != nullptr) return marker_.work_in_pause(*pause_team_);
  pass(CyclePoint::before_remark);
  pause(PauseKind::remark, [&](Pause& pause) {
    const auto deadline = Clock::now() + toolkit_.options.pause_goal / 2;
    const Duration work = std::chrono::nanoseconds{10} * marker_.satb().buffers.length();
    if (!marker_.work_in_pause(toolkit_.team(pause, work), [&] { return Clock::now() > deadline; }))
      return;
    marker_.set_concurrent(pause, false);
    toolkit_.references.set_clearing(&marker_);
    enter(CyclePhase::clearing);
  });
  return phase_ == CyclePhase::clearing || !is_current();
}

void CycleSteps::concurrent_clear() {
  pause_team_ != nullptr ? marker_.process_references(*pause_team_) : clear_references();
  if (toolkit_.barrier.reads_old_objects()) adopt_marks();
}

// The remark pause has decided every reference's fate, and `get` already answers accordingly. This
// only writes it down.
void CycleSteps::clear_references() {
  pass(CyclePoint::before_clearing);
  repeat("concurrent_clear",
         [&] { return marker_.process_some() || marker_.discovery().free_some(); });
  // A mutator that assists may still be at work on the last of them.
  if (is_current() && cycle_.has_assisted_clearing_.exchange(false)) handshake();
  if (!is_current()) return;
  record_.references_cleared = marker_.discovery().end();
  toolkit_.references.set_clearing(nullptr);
  // A `get` that is under way must not see the marks change.
  if (marker_.has_revived()) handshake();
  repeat("concurrent_clear", [&] { return marker_.adopt_some_revived(); });
}

void CycleSteps::adopt_marks() {
  const auto adopt = [&](unsigned /*worker*/, RegionIndex region) {
    if (marker_.covers_region(region) && toolkit_.regions[region].kind == RegionKind::old)
      toolkit_.barrier.adopt_marks(region, toolkit_.marks);
  };
  if (pause_team_ != nullptr) {
    pause_team_->for_each("adopt_marks", toolkit_.geometry.count(), adopt);
    return;
  }
  RegionIndex next = 0;
  repeat("concurrent_starts", [&] {
    adopt(0, next);
    return ++next < toolkit_.geometry.count();
  });
}

void CycleSteps::pause_cleanup(const std::function<void(const Team&)>& reclaim,
                               FollowUp* follow_up) {
  const auto clean_up = [&](const Team& team) {
    if (toolkit_.options.verify)
      team.pause().phase(
          "verify", [&] { verify_marks(toolkit_.regions, toolkit_.marks, marker_, team.pause()); });
    cycle_.result_ = {marker_.survivors(), marker_.traced_bytes()};
    for (RegionIndex region = 0; region < toolkit_.geometry.count(); ++region)
      record_.marked_bytes += marker_.covers_region(region) ? marker_.live_bytes(region) : 0;
    reclaim(team);
    cycle_.follow_up_ = follow_up;
    if (follow_up == nullptr) cycle_.report_reclaimed(team.pause());
    enter(CyclePhase::following_up);
  };
  if (pause_team_ != nullptr) return clean_up(*pause_team_);
  pause(PauseKind::cleanup, [&](Pause& pause) {
    // A collector with a follow-up leaves its long work to that, and here only looks at each
    // region.
    const Duration looking = std::chrono::nanoseconds{100} * toolkit_.geometry.count();
    clean_up(toolkit_.team(pause, follow_up != nullptr ? looking : Duration::max()));
  });
}

// It goes on to its end even if the cycle is abandoned meanwhile, since the dead stay dead.
void CycleSteps::concurrent_unload() {
  if (pause_team_ != nullptr) {
    pause_team_->pause().phase("unload", [&] { toolkit_.references.unload(); });
  } else if (is_current()) {
    timed("concurrent_unload", [&] { toolkit_.references.unload([&] { poll(); }); });
    pass(CyclePoint::before_rebuild);
  }
}

void CycleSteps::concurrent_follow_up(std::string_view name) {
  if (pause_team_ == nullptr) return work_in_parallel(name);
  pause_team_->run(name.substr(name.find('_') + 1), [&](unsigned worker) {
    cycle_.follow_up_->work(worker, kNeverStop, WorkPool::WhenIdle::wait_for_others);
    pause_team_->account(worker, cycle_.follow_up_->pool().deque(worker));
  });
}

/// False if a full collection took over, or the heap is closing.
bool CycleSteps::is_current() const {
  return cycle_.count() == record_.id && cycle_.phase() == phase_ && !cycle_.thread_.is_stopping();
}

/// A test may hold the cycle here.
void CycleSteps::pass(CyclePoint point) {
  race_point();
  if (pause_team_ != nullptr || !toolkit_.controls.has_hold() || !is_current()) return;
  const SafeScope safe{toolkit_.world.safepoints(), cycle_.thread_.self()};
  toolkit_.controls.pass(point);
}

void CycleSteps::pause(PauseKind kind, const std::function<void(Pause&)>& work) {
  if (!is_current()) return;
  Coordinator coordinator{toolkit_.world, cycle_.thread_.self()};
  if (!is_current()) return;
  coordinator.pause(Cause::marking, [&](Pause& pause) {
    pause.record().kind = kind;
    work(pause);
  });
}

void CycleSteps::handshake(const std::function<void(MutatorState&)>& action) {
  if (is_current()) Coordinator{toolkit_.world, cycle_.thread_.self()}.handshake(action);
}

// Queueing references and unloading classes are stores like a mutator's, and fill the log too.
void CycleSteps::poll() {
  race_point();
  if (toolkit_.barrier.is_long()) toolkit_.world.collector().on_long_log(cycle_.thread_.self());
  cycle_.thread_.poll();
}

// A phase that pauses have interrupted is still one phase in the record.
void CycleSteps::timed(std::string_view name, const std::function<void()>& work) {
  std::vector<PhaseRecord>& phases = record_.phases;
  const Duration elapsed = record_phase(phases, name, work);
  if (phases.size() < 2 || phases[phases.size() - 2].name != name) return;
  phases.pop_back();
  phases.back().duration += elapsed;
}

void CycleSteps::repeat(std::string_view name, const std::function<bool()>& step) {
  for (bool has_more = true; has_more && is_current(); poll())
    timed(name, [&] { has_more = step(); });
}

// The workers return whenever a pause is wanted, because a thread of the pool that waited inside a
// task could not join that pause.
void CycleSteps::work_in_parallel(std::string_view name) {
  CollectorThread& thread = cycle_.thread_;
  const WorkPool::Stop must_yield = [&] {
    return thread.self().is_asked() || thread.is_stopping();
  };
  repeat(name, [&] {
    bool is_done = false;
    toolkit_.workers.run(cycle_.own_workers_, [&](unsigned worker) {
      const bool ran_out =
          cycle_.work(phase_, worker, must_yield, WorkPool::WhenIdle::wait_for_others);
      if (worker == 0) is_done = ran_out;
    });
    return !(phase_ == CyclePhase::following_up ? cycle_.follow_up_->is_complete() : is_done);
  });
}

}  // namespace tessera
