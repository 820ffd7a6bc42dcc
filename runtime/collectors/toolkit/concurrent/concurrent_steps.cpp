#include <tessera/regions/race_points.hpp>
#include <tessera/runtime/collectors/toolkit/concurrent/cycle_steps.hpp>

namespace tessera::internals {
namespace {

// Between turns the marking thread looks whether it is in the program's way.
constexpr std::chrono::microseconds kTurn{250};
constexpr std::chrono::microseconds kRest = 8 * kTurn;

}  // namespace

/// The steps as the marking thread takes them.
class CycleSteps::Concurrent final : public CycleSteps {
 public:
  explicit Concurrent(MarkingCycle& cycle) : CycleSteps{cycle} { pass(CyclePoint::before_marking); }

 private:
  // The handshake fetches the SATB entries that threads still hold, which keeps the remark short.
  void concurrent_mark() override {
    work_in_parallel("concurrent_mark");
    handshake([](MutatorState& mutator) { mutator.log.flush_satb(); });
    work_in_parallel("concurrent_mark");
  }

  bool pause_remark() override {
    pass(CyclePoint::before_remark);
    // It marks nothing that an evacuation beside the program moves.
    Coordinator coordinator{toolkit_.world, cycle_.thread_.self(), Coordinator::When::at_once};
    pause(coordinator, PauseKind::remark, [&](Pause& pause) {
      const auto deadline = Clock::now() + toolkit_.options.pause_goal / 2;
      const Duration work = std::chrono::nanoseconds{10} * marker_.satb().buffers.length();
      if (!marker_.work_in_pause(toolkit_.team(pause, work),
                                 [&] { return Clock::now() > deadline; }))
        return;
      marker_.set_concurrent(pause, false);
      toolkit_.references.set_clearing(&marker_);
      enter(CyclePhase::clearing);
    });
    return phase_ == CyclePhase::clearing || !is_current();
  }

  // The remark pause has decided every reference's fate, and `get` already answers accordingly.
  // This only writes it down.
  void concurrent_clear() override {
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
    if (!toolkit_.barrier.reads_old_objects()) return;
    RegionIndex next = 0;
    repeat("concurrent_starts", [&] {
      adopt_marks(next);
      return ++next < toolkit_.geometry.count();
    });
  }

  // A collector with a follow-up leaves its long work to that, and here only looks at each region.
  void pause_cleanup(const Beforehand& beforehand, const Reclaim& reclaim,
                     FollowUp* follow_up) override {
    if (!is_current()) return;
    Coordinator coordinator{toolkit_.world, cycle_.thread_.self()};
    if (beforehand && is_current()) {
      // By the cleanup pause, the region of an object that marking missed may be in use again.
      if (toolkit_.options.verify) {
        pause(coordinator, PauseKind::inspection, [&](Pause& pause) { check_marks(pause); });
      }
      coordinator.handshake([](MutatorState&) {});
      timed("concurrent_cleanup", [&] { free_beforehand(beforehand); });
    }
    pause(coordinator, PauseKind::cleanup, [&](Pause& pause) {
      const Duration looking = std::chrono::nanoseconds{100} * toolkit_.geometry.count();
      clean_up(toolkit_.team(pause, follow_up != nullptr ? looking : Duration::max()), reclaim,
               follow_up);
    });
  }

  // It goes on to its end even if the cycle is abandoned meanwhile, since the dead stay dead.
  void concurrent_unload() override {
    if (!is_current()) return;
    if (!record_.minor)
      timed("concurrent_unload", [&] { toolkit_.references.unload([&] { poll(); }); });
    pass(CyclePoint::before_rebuild);
  }

  void concurrent_follow_up(std::string_view name, std::string_view /*name_in_pause*/) override {
    work_in_parallel(name);
  }

  /// A test may hold the cycle here.
  void pass(CyclePoint point) {
    race_point();
    if (!toolkit_.controls.has_hold() || !is_current()) return;
    const SafeScope safe{toolkit_.world.safepoints(), cycle_.thread_.self()};
    toolkit_.controls.pass(point);
  }

  void pause(Coordinator& coordinator, PauseKind kind, const std::function<void(Pause&)>& work) {
    if (!is_current()) return;
    coordinator.pause(Cause::marking, [&](Pause& pause) {
      pause.record().kind = kind;
      work(pause);
    });
  }

  void handshake(const std::function<void(MutatorState&)>& action = [](MutatorState&) {}) {
    if (!is_current()) return;
    Coordinator{toolkit_.world, cycle_.thread_.self(), Coordinator::When::at_once}.handshake(
        action);
  }

  // Queueing references and unloading classes are stores like a mutator's, and fill the log too.
  void poll() {
    race_point();
    if (toolkit_.barrier.is_long()) toolkit_.world.collector().on_long_log(cycle_.thread_.self());
    cycle_.thread_.poll();
    if (Clock::now() < turn_end_) return;
    give_way();
    turn_end_ = Clock::now() + kTurn;
  }

  // Yielding is not enough where the program needs every core. The kernel may leave this thread a
  // core of its own, and have two mutators take time slices on another. So it rests, and assists
  // do most of the work.
  void give_way() {
    Safepoints& safepoints = toolkit_.world.safepoints();
    const SafeScope safe{safepoints, cycle_.thread_.self()};
    const bool has_assists = toolkit_.options.marking_threads == 0;
    // An evacuation is more urgent, and its own thread takes only a core that is free.
    const unsigned busy = safepoints.count_running(cycle_.cores_) +
                          (toolkit_.world.collector().is_evacuating() ? 1 : 0);
    spare_cores_ =
        has_assists ? cycle_.cores_ - std::min(busy, cycle_.cores_) : cycle_.own_workers_;
    const bool is_awaited = cycle_.has_idle_assistant_.exchange(false, std::memory_order_relaxed) ||
                            cycle_.sleepers_.load(std::memory_order_relaxed) != 0;
    spare_cores_ == 0 && !is_awaited ? std::this_thread::sleep_for(kRest)
                                     : std::this_thread::yield();
  }

  // A phase that pauses have interrupted is still one phase in the record.
  void timed(std::string_view name, const std::function<void()>& work) {
    std::vector<PhaseRecord>& phases = record_.phases;
    const Duration elapsed = record_phase(phases, name, work);
    if (phases.size() < 2 || phases[phases.size() - 2].name != name) return;
    phases.pop_back();
    phases.back().duration += elapsed;
  }

  void repeat(std::string_view name, const std::function<bool()>& step) {
    for (bool has_more = true; has_more && is_current(); poll())
      timed(name, [&] { has_more = step(); });
  }

  // The workers return whenever a pause is wanted, because a thread of the pool that waited inside
  // a task could not join that pause. They also return at the end of the turn.
  void work_in_parallel(std::string_view name) {
    CollectorThread& thread = cycle_.thread_;
    repeat(name, [&] {
      bool is_done = false;
      toolkit_.workers.run(std::clamp(spare_cores_, 1U, cycle_.own_workers_), [&](unsigned worker) {
        // Starting the workers may have taken the whole turn.
        const auto must_return = [&, end = std::max(turn_end_, Clock::now() + kTurn / 2)] {
          return thread.self().is_asked() || thread.is_stopping() || Clock::now() >= end;
        };
        const bool ran_out =
            cycle_.work(phase_, worker, must_return, WorkPool::WhenIdle::wait_for_others);
        if (worker == 0) is_done = ran_out;
      });
      if (phase_ == CyclePhase::following_up) is_done = cycle_.follow_up_->is_complete();
      return !is_done;
    });
  }

  unsigned spare_cores_ = 1;
  Clock::time_point turn_end_ = Clock::now() + kTurn;
};

CycleRecord CycleSteps::run_concurrently(MarkingCycle& cycle) { return Concurrent{cycle}.run(); }

}  // namespace tessera::internals
