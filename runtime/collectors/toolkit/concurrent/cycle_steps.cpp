#include <tessera/runtime/collectors/toolkit/concurrent/cycle_steps.hpp>
#include <tessera/runtime/collectors/toolkit/verification/verifier.hpp>

namespace tessera::internals {

CycleRecord CycleSteps::run() {
  cycle_.run_(*this);
  record_.abandoned = !is_current();
  if (is_current()) enter(CyclePhase::reclaiming);
  record_.duration = Clock::now() - record_.start;
  return record_;
}

/// False if a full collection took over, or the heap is closing.
bool CycleSteps::is_current() const {
  return cycle_.count() == record_.id && cycle_.phase() == phase_ && !cycle_.thread_.is_stopping();
}

void CycleSteps::adopt_marks(RegionIndex region) {
  if (marker_.covers_region(region) && toolkit_.regions[region].kind == RegionKind::old)
    toolkit_.barrier.adopt_marks(region, toolkit_.marks);
}

void CycleSteps::check_marks(Pause& pause) {
  pause.phase("verify", [&] { verify_marks(toolkit_.regions, toolkit_.marks, marker_, pause); });
}

// Waiting threads may take those regions before the cleanup pause. If they then counted as memory
// that the cycle could not free, each such cycle would make the heap larger.
void CycleSteps::free_beforehand(const Beforehand& beforehand) {
  const std::size_t used = toolkit_.regions.used();
  left_beforehand_ = less_by(used, beforehand());
}

void CycleSteps::clean_up(const Team& team, const Reclaim& reclaim, FollowUp* follow_up) {
  Pause& pause = team.pause();
  if (toolkit_.options.verify) check_marks(pause);
  cycle_.result_ = {marker_.survivors(), marker_.traced_bytes()};
  record_.marked_bytes = cycle_.result_.survivors.live_bytes;
  reclaim(team);
  cycle_.result_.regions_after_cleanup = std::min(toolkit_.regions.used(), left_beforehand_);
  cycle_.follow_up_ = follow_up;
  if (follow_up == nullptr) cycle_.report_reclaimed(pause);
  enter(CyclePhase::following_up);
}

class CycleSteps::InOnePause final : public CycleSteps {
 public:
  InOnePause(MarkingCycle& cycle, const Team& team) : CycleSteps{cycle}, team_{team} {}

 private:
  void concurrent_mark() override {}
  bool pause_remark() override { return marker_.work_in_pause(team_); }

  void concurrent_clear() override {
    marker_.process_references(team_);
    if (toolkit_.barrier.reads_old_objects())
      team_.for_each("adopt_marks", toolkit_.geometry.count(),
                     [&](unsigned, RegionIndex region) { adopt_marks(region); });
  }

  void pause_cleanup(const Beforehand& beforehand, const Reclaim& reclaim,
                     FollowUp* follow_up) override {
    if (beforehand) free_beforehand(beforehand);
    clean_up(team_, reclaim, follow_up);
  }

  void concurrent_unload() override {
    team_.pause().phase("unload", [&] { toolkit_.references.unload(); });
  }

  void concurrent_follow_up(std::string_view /*name*/, std::string_view name_in_pause) override {
    team_.run(name_in_pause, [&](unsigned worker) {
      cycle_.follow_up_->work(worker, kNeverStop, WorkPool::WhenIdle::wait_for_others);
      team_.account(worker, cycle_.follow_up_->pool().deque(worker));
    });
  }

  const Team& team_;
};

CycleRecord CycleSteps::run_in_pause(MarkingCycle& cycle, const Team& team) {
  return InOnePause{cycle, team}.run();
}

}  // namespace tessera::internals
