// The regional collector: G1's design, with field logging in place of cards.
//
// New objects go to Eden. When that is full, a young pause copies what is alive out of the young
// regions, starting from the roots and from the old slots that the write barrier logged. As the old
// generation fills, one such pause starts a marking cycle, which runs beside the mutators, frees
// the empty old regions and chooses the sparse ones. The young pauses that follow are mixed: each
// also evacuates as many of those as the pause goal allows. If all that leaves no room, a full
// pause slides the whole heap together.
//
// When too much survives to be copied, young regions become old where they stand. If most of those
// die soon after, most cycles are minor ones, which trace nothing else.

#include <tessera/runtime/collectors/regional/pacing.hpp>
#include <tessera/runtime/collectors/toolkit/batches/rebuild.hpp>
#include <tessera/runtime/collectors/toolkit/collector_kind.hpp>
#include <tessera/runtime/collectors/toolkit/concurrent/refinement.hpp>
#include <tessera/runtime/collectors/toolkit/mostly_concurrent.hpp>
#include <tessera/runtime/collectors/toolkit/verification/batch_rule.hpp>

namespace tessera::internals {
namespace {

using namespace regional;

class Regional final : public MostlyConcurrent {
 public:
  explicit Regional(Toolkit& tools) : MostlyConcurrent{tools} {}

 private:
  // A young pause has taken the snapshot, and more of them may come between any two of these steps.
  // After the last, young pauses are mixed until every batch has been evacuated.
  void run_cycle(CycleSteps& steps) override {
    do {
      steps.concurrent_mark();
    } while (!steps.pause_remark());
    steps.concurrent_clear();
    steps.pause_cleanup(
        [&](const Team& team) {
          const std::vector<policy::OldRegion> candidates = free_unmarked_regions(team);
          if (!cycle().is_minor())
            steps.record().chosen_regions = choose_batches(team.pause(), candidates);
          team.pause().phase("plan_rebuild", [&] { rebuild_.begin(team.pause(), marker); });
          pacing_.after_cleanup();
          pacing_.report(team.pause().record().figures);
        },
        &rebuild_);
    steps.concurrent_unload();
    steps.concurrent_follow_up("concurrent_rebuild", "rebuild");
  }

  void collect_young(Pause& pause) override {
    const Pacing::NextPause plan =
        pacing_.size_pause(is_mixed_phase(), pause.record().cause == Cause::requested);
    const Team team = toolkit.team(pause, plan.work);
    generations_.scan_some(team, plan.regions_to_scan);

    Pacing::Measurement measured = pacing_.measure_young();
    // Promotion comes first, because it needs to know whether any batch is waiting.
    std::vector<RegionIndex> promoted;
    if (plan.promotes_in_place)
      promoted = generations_.promote_all_in_place(team, pacing_.wants_probation());
    OldRegions old = generations_.take_batches(pause, plan.batches);
    old.unscanned = std::move(promoted);
    old.doubtful_arrays = generations_.new_arrays_with_slots(pause);
    std::erase_if(old.doubtful_arrays, [&](RegionIndex array) { return may_be_read(array); });
    measured.totals =
        evacuate_young(toolkit, generations_, team, plan.promotion, old, plan.deadline);
    if (measured.totals.was_undone) {
      generations_.put_back(pause, std::exchange(old, {}));
      remember_pending_slots(team);
      toolkit.sizing.grow(pause, less_by(measured.eden_bytes / 3, pacing_.room()));
    } else if (plan.batches > 0) {
      pause.record().kind = PauseKind::mixed;
    }
    free_dead_humongous(toolkit, generations_, team, [&](RegionIndex region, bool has_slots) {
      return try_to_forget(pause, region, has_slots);
    });
    for (const RegionIndex array : old.doubtful_arrays) {
      if (regions[array].kind != RegionKind::free)
        fail("an array that was taken for dead has survived");
    }
    pacing_.learn(pause.record(), plan, measured);
    toolkit.sizing.set_extra_room(pacing_.room_for_stacks());
    if (!pacing_.wants_probation()) generations_.probation().end(pause);
  }

  /// Whether a humongous array's slots may be read even if it is dead: by the trace, or from a
  /// remembered set.
  bool may_be_read(RegionIndex array) {
    if (generations_.probation().regions() != 0) return true;
    return cycle().is_tracing() ? cycle().is_minor() || marker.may_read(array)
                                : !has_reclaimed_all();
  }

  /// Takes a dead humongous object out of the cycle, if it can go.
  bool try_to_forget(const Pause& pause, RegionIndex region, bool has_slots) {
    if (has_slots && may_be_read(region)) return false;
    marker.forget(pause, region);
    return true;
  }

  bool is_cycle_hurried() override { return pacing_.is_hurried(); }
  bool wants_marking() override { return pacing_.should_start_marking(room_after_cycle()); }

  // Stores to young objects are not logged, so the snapshot must have none.
  void prepare_snapshot(const Team& team) override {
    if (toolkit.options.promotion_in_place) {
      promote_survivors(team, false);
    } else {
      generations_.probation().end(team.pause());
      evacuate_young(toolkit, generations_, team,
                     {.old = generations_.old(), .old_leaves = generations_.old_leaves()});
      free_dead_humongous(toolkit, generations_, team);
    }
    generations_.close_old_regions(team.pause());
    generations_.expose_unpinned_islands(team.pause());
    empty_slot_log(team);
    pacing_.before_major_cycle();
  }

  std::optional<MinorScope> prepare_minor_snapshot(const Team& team) override {
    if (!pacing_.should_be_minor(room_after_cycle())) return {};
    promote_survivors(team, true);
    if (generations_.probation().regions() == 0) return {};
    // The set lacks the slots that refer to the survivors, and those that this pause has written
    // itself by queueing references. Under cards, the second kind is not even in the slot log.
    remember_pending_slots(team);
    empty_slot_log(team);
    return generations_.probation().scope(team.pause(), pacing_.before_minor_cycle());
  }

  // No batch is waiting, so they matter only for the humongous objects that they may refer to.
  void promote_survivors(const Team& team, bool on_probation) {
    const std::vector<RegionIndex> unscanned =
        generations_.promote_all_in_place(team, on_probation);
    pacing_.has_time_to_scan(team.pause().record(), unscanned.size())
        ? generations_.remember_slots_in(team, unscanned)
        : generations_.leave_humongous_to_marking();
  }

  /// With nothing young, an evacuation only takes what the barrier has noted into the sets.
  void remember_pending_slots(const Team& team) {
    evacuate_young(toolkit, generations_, team, {generations_.old()});
  }

  // The only young targets left are islands, which need no set.
  void empty_slot_log(const Team& team) {
    generations_.remembered().flush_young();
    const LogBuffers logged = toolkit.barrier.slots().take_all();
    team.for_each("rearm", logged.size(), [&](unsigned, std::size_t i) {
      for (const Word slot : logged[i]->entries()) LogBits::set_unlogged(slot_at(unpack(slot)));
    });
  }

  /// Frees the regions with no marks, and returns the rest of the old ones that the cycle covered.
  std::vector<policy::OldRegion> free_unmarked_regions(const Team& team) {
    generations_.free_humongous_if(team, [&](RegionIndex region) {
      return marker.covers_region(region) && marker.live_bytes(region) == 0;
    });
    std::vector<policy::OldRegion> old = generations_.marked_regions(marker);
    pacing_.learn_from_marking(old, cycle().is_minor());
    const std::span empty{
        std::ranges::partition(old, [](const auto& r) { return r.live_bytes != 0; })};
    team.for_each(
        "release", empty.size(),
        [&](unsigned, std::size_t i) { generations_.states().release(empty[i].index); },
        Generations::kRegionsPerWorker);
    team.pause().record().old_regions_freed += empty.size();
    generations_.probation().forget_freed(team.pause());
    old.resize(old.size() - empty.size());
    return old;
  }

  /// Returns how many regions the mixed pauses are to evacuate.
  std::size_t choose_batches(Pause& pause, const std::vector<policy::OldRegion>& candidates) {
    const std::size_t freed =
        pause.record().old_regions_freed + pause.record().humongous_regions_freed;
    pause.phase("choose_regions", [&] {
      generations_.replace_batches(
          pause, pacing_.choose_batches(candidates, marker.traced_bytes(), freed));
    });
    return generations_.waiting_regions();
  }

  bool is_mixed_phase() const { return cycle().phase() == CyclePhase::reclaiming; }
  bool has_reclaimed_all() override { return generations_.waiting_batches().empty(); }

  Survivors collect_all(const Team& team, const FullCollection& how) override {
    generations_.replace_batches(team.pause(), {});
    generations_.probation().end(team.pause());
    generations_.close_old_regions(team.pause());
    pacing_.before_full_collection();
    return generations_.compact(team, marker, how.soft_cutoff);
  }

  void end_collection(Pause& pause) override {
    if (pause.record().kind == PauseKind::full && pacing_.room() == 0) pacing_.give_up_reserve();
    pacing_.plan_eden(is_mixed_phase());
    pacing_.report(pause.record().figures);
    if (refinement_) refinement_->after_pause(pause);
    has_allocated_.store(false, std::memory_order_relaxed);
  }

  void on_failure(MemoryRequest request) override {
    if (toolkit.geometry.is_humongous(request.needed)) pacing_.after_humongous_failure();
  }

  void after_growth(MemoryRequest /*waiting*/) override { pacing_.plan_eden(is_mixed_phase()); }

  Range try_allocate(MemoryRequest request) override {
    return allocate_leaving(pacing_.eden_limits().keep_free, request);
  }

  // The regions that are kept for copying are used only at the last chance.
  Range try_allocate_after_pause(MemoryRequest request) override {
    return allocate_leaving(request.is_last_chance ? 0 : pacing_.reserve(), request);
  }

  Range allocate_leaving(std::size_t free_regions, MemoryRequest request) {
    SpaceLimits limits = pacing_.eden_limits();
    limits.keep_free = std::min(limits.keep_free, free_regions);
    request = toolkit.share_of(limits.bytes, request);
    const Range memory = generations_.take(request, limits, pacing_.pretenure_limit());
    if (!memory.empty() && !has_young_garbage())
      has_allocated_.store(true, std::memory_order_relaxed);
    return memory;
  }

  void give_back(Range unused) override { generations_.eden().give_back(unused); }
  void on_new_slots(Range slots) override { generations_.states().on_new_slots(slots); }
  bool has_young_garbage() override { return has_allocated_.load(std::memory_order_relaxed); }
  std::size_t room(MemoryRequest /*request*/) override { return pacing_.room(); }
  std::size_t room_with_reserve(MemoryRequest request) override {
    return CollectorBase::room(request);
  }
  std::size_t regions_needed_soon() override { return pacing_.regions_needed_soon(); }
  double expected_room() override { return pacing_.expected_room(); }
  std::size_t remembered_bytes() override {
    return generations_.remembered().bytes_of_batches() +
           generations_.probation().slots() * sizeof(Word);
  }

  void verify(Pause& pause) override {
    verify_remembered(regions, toolkit.barrier, generations_, pause,
                      is_mixed_phase() && generations_.unscanned_regions() == 0,
                      generations_.probation().entries());
  }

  void start_threads() override {
    if (auto* cards = dynamic_cast<CardBarrier*>(&toolkit.barrier))
      refinement_.emplace(toolkit.world, toolkit.controls, *cards, generations_.remembered(),
                          workers_);
    MostlyConcurrent::start_threads();
  }

  void stop_threads() override {
    if (refinement_) refinement_->stop();
    MostlyConcurrent::stop_threads();
  }

  // Refinement has the one writer of the remembered sets that comes after the workers'.
  const std::size_t workers_ = MarkingCycle::workers_for(toolkit.options);
  RegionalGenerations generations_{toolkit, workers_ + 1};
  Pacing pacing_{toolkit.options,  regions,      toolkit.sizing, toolkit.barrier,
                 toolkit.controls, generations_, forecast};
  Rebuild rebuild_{regions, toolkit.marks, generations_, toolkit.world.settled_roots(), workers_};
  std::atomic<bool> has_allocated_ = false;  // since the last young or full pause
  std::optional<Refinement> refinement_;
};

Properties configure_regional(HeapOptions& options) {
  if (!options.generations && !options.promotion_in_place) {
    throw ConfigurationError{
        "with no generations every new region becomes old in place, so --no-generations and "
        "--no-promotion-in-place do not go together"};
  }
  return {.copies = options.generations,
          .is_generational = options.generations,
          .marks_concurrently = options.concurrent_marking,
          .has_mixed_pauses = options.concurrent_marking,
          .promotes_in_place = options.promotion_in_place,
          .needs_barrier = true};
}

}  // namespace

CollectorKind regional_kind() {
  return {"regional",
          "parallel young pauses, concurrent marking and mixed pauses, to a pause goal",
          create_collector<Regional>,
          configure_regional,
          {"old-space", "backup-trace"}};
}

}  // namespace tessera::internals
