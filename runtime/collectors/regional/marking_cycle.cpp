// Snapshot marking. A cycle finds what was reachable at the pause that started it. The write
// barrier hands over the first value that each old slot loses after that, so no part of the
// snapshot can be cut off before it is traced. Whatever is made later counts as marked.

#include <tessera/regions/race_points.hpp>
#include <tessera/runtime/collectors/regional/marking_cycle.hpp>
#include <tessera/runtime/collectors/regional/verification.hpp>
#include <tessera/runtime/mutators/threads.hpp>

namespace tessera::regional {
namespace {

unsigned marking_threads(const HeapOptions& options) {
  return options.marking_threads != 0 ? options.marking_threads : (options.gc_workers + 3) / 4;
}

}  // namespace

std::size_t MarkingCycle::lanes_for(const HeapOptions& options) {
  return marking_threads(options) + options.gc_workers;
}

MarkingCycle::MarkingCycle(Toolkit& toolkit, BatchedGenerations& generations, Marker& marker,
                           Pacing& pacing)
    : toolkit_{toolkit},
      generations_{generations},
      marker_{marker},
      pacing_{pacing},
      rebuild_{toolkit, generations, lanes_for(toolkit.options)},
      own_lanes_{marking_threads(toolkit.options)},
      is_lane_taken_(lanes_for(toolkit.options)) {
  if (!toolkit.options.concurrent_marking) return;
  toolkit.world.attach(self_);
  toolkit.world.safepoints().enter_safe(self_);
  thread_ = start_thread("the marking thread", [this] { run_thread(); });
}

void MarkingCycle::stop() {
  {
    const std::scoped_lock lock{mutex_};
    is_closing_.store(true);
    changed_.notify_all();
  }
  toolkit_.controls.release();
  if (thread_.joinable()) thread_.join();
}

/// False if a full collection took over, or the heap is closing.
bool MarkingCycle::run(Run& cycle) {
  if (!reach(cycle, CyclePoint::before_marking)) return false;
  do {
    if (!concurrent(cycle, "concurrent_mark")) return false;
    Coordinator{toolkit_.world, self_}.handshake(
        [](MutatorState& mutator) { mutator.log.flush_overwritten(); });
    if (!concurrent(cycle, "concurrent_mark")) return false;
    if (!reach(cycle, CyclePoint::before_remark)) return false;
  } while (!pause_remark(cycle));

  if (!reach(cycle, CyclePoint::before_clearing)) return false;
  if (!concurrent_clear(cycle) || !concurrent_starts(cycle) || !pause_cleanup(cycle)) return false;
  timed(cycle, "concurrent_unload", [&] { toolkit_.references.tidy([&] { poll(); }); });

  if (!reach(cycle, CyclePoint::before_rebuild)) return false;
  if (!concurrent(cycle, "concurrent_rebuild")) return false;
  enter(CyclePhase::compacting);
  return true;
}

void MarkingCycle::run_thread() {
  Safepoints& safepoints = toolkit_.world.safepoints();
  set_running_mutator(&self_);
  toolkit_.world.pinning().confine_this_thread();
  for (std::uint64_t last = 0;;) {
    {
      std::unique_lock lock{mutex_};
      changed_.wait(lock, [&] { return is_closing_.load() || count() != last; });
    }
    if (is_closing_.load()) return;
    safepoints.leave_safe(self_);
    Run cycle;
    last = cycle.record.id = count();
    cycle.record.start = start_time_;
    cycle.record.abandoned = !run(cycle);
    cycle.record.duration = Clock::now() - cycle.record.start;
    safepoints.enter_safe(self_);
    toolkit_.world.events().report(cycle.record);
  }
}

bool MarkingCycle::reach(const Run& cycle, CyclePoint point) {
  race_point();
  if (toolkit_.controls.has_hold() && is_current(cycle)) {
    const SafeScope safe{toolkit_.world.safepoints(), self_};
    toolkit_.controls.pass(point);
  }
  return is_current(cycle);
}

bool MarkingCycle::concurrent(Run& cycle, std::string_view name) {
  const Marker::Stop must_yield = [&] { return self_.is_asked() || is_closing_.load(); };

  for (bool done = false; !done && is_current(cycle);) {
    timed(cycle, name, [&] {
      toolkit_.workers.run(own_lanes_, [&](unsigned lane) {
        const bool ran_out =
            work(cycle.phase, lane, must_yield, WorkPool::WhenIdle::wait_for_others);
        if (lane == 0) done = ran_out;
      });
    });
    if (cycle.phase == CyclePhase::rebuilding) done = rebuild_.is_complete();
    poll();
  }
  return is_current(cycle);
}

void MarkingCycle::timed(Run& cycle, std::string_view phase, const std::function<void()>& work) {
  auto& phases = cycle.record.phases;
  if (phases.empty() || phases.back().name != phase) phases.push_back({phase});
  const auto start = Clock::now();
  work();
  phases.back().duration += Clock::now() - start;
}

// Queueing references and unloading classes are stores like a mutator's, and fill the log too.
void MarkingCycle::poll() {
  race_point();
  if (toolkit_.world.logs().is_long()) toolkit_.world.collector().on_long_log(self_);
  toolkit_.world.safepoints().poll(self_);
}

/// False if there was too much left for one pause.
bool MarkingCycle::pause_remark(Run& cycle) {
  Coordinator coordinator{toolkit_.world, self_};
  if (!is_current(cycle)) return false;
  coordinator.pause(Cause::marking, [&](Pause& pause) {
    pause.record().kind = PauseKind::remark;
    const auto deadline = Clock::now() + toolkit_.options.pause_goal / 2;
    const Duration work = std::chrono::nanoseconds{10} * toolkit_.world.logs().overwritten.length();
    if (!marker_.work_in_pause(toolkit_.team(pause, work),
                               [&] { return Clock::now() > deadline; })) {
      return;
    }
    toolkit_.references.set_marking(nullptr);
    toolkit_.references.set_clearing(&marker_);
    enter(cycle.phase = CyclePhase::clearing);
  });
  return cycle.phase == CyclePhase::clearing;
}

// The remark pause has decided every reference's fate, and `get` already answers accordingly. This
// only writes it down.
bool MarkingCycle::concurrent_clear(Run& cycle) {
  const auto repeat = [&](const std::function<bool()>& step) {
    for (bool has_more = true; has_more && is_current(cycle); poll()) {
      timed(cycle, "concurrent_clear", [&] { has_more = step(); });
    }
    return is_current(cycle);
  };
  if (!repeat([&] { return marker_.settle_some() || marker_.discovery().free_some(); }))
    return false;
  // A mutator that helps may still be at work on the last of them.
  if (has_helped_to_clear_.exchange(false))
    Coordinator{toolkit_.world, self_}.handshake([](MutatorState&) {});
  if (!is_current(cycle)) return false;
  cycle.record.references_cleared = marker_.discovery().end();
  toolkit_.references.set_clearing(nullptr);
  // A `get` that is under way must not see the marks change.
  if (marker_.has_revived()) Coordinator{toolkit_.world, self_}.handshake([](MutatorState&) {});
  return repeat([&] { return marker_.adopt_some_revived(); });
}

bool MarkingCycle::concurrent_starts(Run& cycle) {
  const std::size_t regions = generations_.cards() != nullptr ? toolkit_.geometry.count() : 0;
  for (RegionIndex region = 0; region < regions && is_current(cycle); ++region, poll())
    timed(cycle, "concurrent_starts", [&] { adopt_marks(region); });
  return is_current(cycle);
}

void MarkingCycle::adopt_marks(RegionIndex region) {
  if (marker_.covers_region(region) && toolkit_.regions[region].kind == RegionKind::old)
    generations_.cards()->adopt_marks(region);
}

bool MarkingCycle::pause_cleanup(Run& cycle) {
  Coordinator coordinator{toolkit_.world, self_};
  if (!is_current(cycle)) return false;
  coordinator.pause(Cause::marking, [&](Pause& pause) {
    pause.record().kind = PauseKind::cleanup;
    const Duration work = std::chrono::nanoseconds{100} * toolkit_.geometry.count();
    clean_up(toolkit_.team(pause, work), cycle.record);
    enter(cycle.phase = CyclePhase::rebuilding);
  });
  return true;
}

void MarkingCycle::clean_up(const Team& team, CycleRecord& cycle) {
  Pause& pause = team.pause();
  if (toolkit_.options.verify)
    pause.phase("verify", [&] { verify_marks(toolkit_, marker_, pause); });
  reclaim_unmarked(team, cycle);
  pause.phase("plan_rebuild", [&] { rebuild_.begin(marker_); });
  pacing_.report(pause.record().figures);
}

// No log holds a slot of an unmarked object: the logs were empty at the snapshot, and such an
// object has been unreachable ever since.
void MarkingCycle::reclaim_unmarked(const Team& team, CycleRecord& cycle) {
  generations_.free_humongous_if(team, [&](RegionIndex region) {
    return marker_.covers_region(region) && marker_.live_bytes(region) == 0;
  });

  std::vector<policy::OldRegion> marked;
  for (RegionIndex region = 0; region < toolkit_.geometry.count(); ++region) {
    if (!marker_.covers_region(region)) continue;
    const std::size_t live = marker_.live_bytes(region);
    cycle.marked_bytes += live;
    if (toolkit_.regions[region].kind == RegionKind::old)
      marked.push_back({region, live, marker_.repeats(region), generations_.birth_of(region)});
  }
  pacing_.learn_lifetimes(marked);

  const auto empty =
      std::ranges::partition(marked, [](const auto& r) { return r.live_bytes != 0; });
  team.for_each(
      "release", empty.size(),
      [&](unsigned, std::size_t i) {
        generations_.release(empty[static_cast<std::ptrdiff_t>(i)].index);
      },
      Generations::kRegionsPerWorker);
  PauseRecord& record = team.pause().record();
  record.old_regions_freed += empty.size();
  marked.erase(empty.begin(), empty.end());

  team.pause().phase("choose_regions", [&] {
    generations_.set_batches(
        pacing_.choose_batches(std::move(marked), marker_.traced_bytes(),
                               record.old_regions_freed + record.humongous_regions_freed));
  });
  for (const policy::Batch& batch : generations_.waiting_batches()) {
    cycle.chosen_regions += batch.regions.size();
  }
}

bool MarkingCycle::is_current(const Run& cycle) const {
  return count() == cycle.record.id && phase() == cycle.phase && !is_closing_.load();
}

void MarkingCycle::start(const Team& team) {
  team.pause().record().starts_marking = true;
  pacing_.before_marking();
  if (!toolkit_.options.concurrent_marking) return run_in_pause(team);
  marker_.begin(team, team.pause().roots(), toolkit_.references.soft_policy().cutoff());
  toolkit_.references.set_marking(&marker_);
  start_time_ = Clock::now();
  room_at_start_ = static_cast<double>(pacing_.room());
  expected_live_ = pacing_.expected_live();
  work_time_.store(0, std::memory_order_relaxed);

  const std::scoped_lock lock{mutex_};
  count_.fetch_add(1);
  phase_.store(CyclePhase::marking);
  changed_.notify_all();
}

void MarkingCycle::run_in_pause(const Team& team) {
  Pause& pause = team.pause();
  CycleRecord cycle{.id = count_.fetch_add(1) + 1, .start = Clock::now()};
  marker_.mark_whole_heap(team, toolkit_.references.soft_policy().cutoff());
  team.for_each("adopt_marks", generations_.cards() != nullptr ? toolkit_.geometry.count() : 0,
                [&](unsigned, RegionIndex region) { adopt_marks(region); });
  clean_up(team, cycle);
  pause.phase("unload", [&] { toolkit_.references.tidy(); });
  team.run("rebuild", [&](unsigned lane) {
    rebuild_.work(lane, kNeverStop, WorkPool::WhenIdle::wait_for_others);
    team.account(lane, rebuild_.lane(lane));
  });
  enter(CyclePhase::compacting);

  cycle.duration = Clock::now() - cycle.start;
  work_time_.store((cycle.duration * team.size() * own_lanes_).count(), std::memory_order_relaxed);
  toolkit_.world.events().report(cycle);
}

void MarkingCycle::finish() {
  pacing_.after_marking(marker_.traced_bytes(),
                        Duration{work_time_.load(std::memory_order_relaxed)} / own_lanes_);
  enter(CyclePhase::idle);
}

void MarkingCycle::abandon(const Team& team) {
  if (is_concurrent()) {
    // Programs may have seen these references as null, so they must not come back.
    while (phase() == CyclePhase::clearing && marker_.settle_some()) {
    }
    toolkit_.references.set_marking(nullptr);
    toolkit_.references.set_clearing(nullptr);
    marker_.clear(team);
    rebuild_.abandon();
  }
  enter(CyclePhase::idle);
}

void MarkingCycle::enter(CyclePhase phase) {
  const std::scoped_lock lock{mutex_};
  phase_.store(phase);
  changed_.notify_all();
}

}  // namespace tessera::regional
