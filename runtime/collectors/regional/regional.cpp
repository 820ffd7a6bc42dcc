// The regional collector.
//
// New objects go to Eden. When that is full, a young pause copies what is alive out of the young
// regions, starting from the roots and from the old slots that the write barrier logged. As the old
// generation fills, one such pause starts a marking cycle, which runs beside the mutators, frees
// the empty old regions and chooses the sparse ones. The young pauses that follow are mixed: each
// also evacuates as many of those as the pause goal allows. If all that leaves no room, a full
// pause slides the whole heap together.

#include <tessera/runtime/collectors/regional/marking_cycle.hpp>
#include <tessera/runtime/collectors/regional/refinement.hpp>
#include <tessera/runtime/collectors/regional/regional.hpp>
#include <tessera/runtime/collectors/regional/verification.hpp>
#include <tessera/runtime/collectors/toolkit/exhaustion.hpp>

namespace tessera::regional {
namespace {

// After this many cycles in a row that free almost nothing, only a full collection can tell more.
constexpr unsigned kMostFruitlessCycles = 3;

// A request that has been passed over for this many may need more than a cycle can give.
constexpr unsigned kMostAwaitedCycles = 8;

class Regional final : public Collector {
 public:
  explicit Regional(Toolkit& toolkit) : toolkit_{toolkit} {
    if (CardScanner* cards = generations_.cards())
      refinement_.emplace(toolkit, *cards, MarkingCycle::lanes_for(toolkit.options));
  }

  // Each of the two threads may run a pause that uses the other's object.
  ~Regional() override {
    if (refinement_) refinement_->stop();
    cycle_.stop();
  }

  Range allocate(MutatorState& self, MemoryRequest request) override {
    cycle_.assist_if_behind(self);
    const Range memory = try_allocate(request);
    if (!memory.empty()) return memory;
    toolkit_.world.safepoints().join_stop(self);
    return collect_and_allocate(self, request);
  }

  Range try_allocate(MemoryRequest request) override {
    return try_allocate(request, pacing_.eden_limits().keep_free);
  }

  void give_back(Range unused) override { generations_.eden().give_back(unused); }

  void on_new_slots(Range slots) override { generations_.on_new_slots(slots); }

  std::size_t remembered_bytes() override { return generations_.remembered().bytes_of_batches(); }

  void on_long_log(MutatorState& self) override {
    cycle_.assist_if_behind(self);
    if (!toolkit_.world.logs().is_long()) return;
    Coordinator coordinator{toolkit_.world, self};
    if (!toolkit_.world.logs().is_long()) return;
    coordinator.pause(Cause::long_log, [&](Pause& pause) { pause_young(pause, Marking::if_due); });
  }

  void collect(MutatorState& self, Collection collection) override {
    if (collection == Collection::concurrent) return run_to_end_of(self, cycle_.count() + 1);
    if (collection == Collection::finish_cycle) return run_to_end_of(self, cycle_.count());
    Coordinator{toolkit_.world, self}.pause(Cause::requested, [&](Pause& pause) {
      if (collection == Collection::full) return pause_full(pause, Softs::by_policy);
      pause_young(pause, collection == Collection::start_marking ? Marking::soon : Marking::if_due);
    });
  }

  void verify(Pause& pause) override {
    verify_remembered(toolkit_, generations_, pause, cycle_.phase() == CyclePhase::compacting);
  }

 private:
  enum class Softs : std::uint8_t { by_policy, clear_all };
  enum class Marking : std::uint8_t {
    not_now,
    if_due,  // as the policy says
    soon,    // now, or as soon as the cycle under way has ended
    now,     // unless a cycle is under way
  };

  void pause_young(Pause& pause, Marking marking) {
    const bool compacting = cycle_.phase() == CyclePhase::compacting;
    const Pacing::NextPause plan =
        pacing_.size_pause(compacting, pause.record().cause == Cause::requested);
    toolkit_.references.tick();
    const Team team = toolkit_.team(pause, plan.work);
    pause.record().kind = plan.batches > 0 ? PauseKind::mixed : PauseKind::young;

    Pacing::Measurement measured = pacing_.measure_young();
    std::vector<RegionIndex> promoted;
    if (plan.promotes_in_place) promoted = generations_.promote_in_place(team);
    OldRegions old = generations_.take_batches(plan.batches);
    old.unscanned = std::move(promoted);
    measured.totals = evacuate_young(toolkit_, generations_, team, plan.promotion, std::move(old));
    free_dead_humongous(toolkit_, generations_, team, [&](RegionIndex region, bool has_slots) {
      return try_to_forget(region, has_slots);
    });
    pacing_.learn(pause.record(), plan, measured);

    if (compacting && generations_.waiting_batches().empty()) {
      cycle_.finish();
      after_reclaiming(HeapSizing::Trace::concurrent);
    }
    if (marking == Marking::soon) is_marking_wanted_ = true;
    if (marking != Marking::not_now && cycle_.phase() == CyclePhase::idle &&
        (marking == Marking::now || is_marking_wanted_ || pacing_.should_start_marking())) {
      start_marking(pause, plan.work);
    }
    end_pause(pause);
  }

  /// Takes a dead humongous object out of the cycle, unless that may still read its slots.
  bool try_to_forget(RegionIndex region, bool has_slots) {
    const bool is_tracing =
        cycle_.phase() == CyclePhase::marking || cycle_.phase() == CyclePhase::clearing;
    if (has_slots &&
        (is_tracing ? marker_.may_read(region) : !generations_.waiting_batches().empty()))
      return false;
    marker_.forget(region);
    return true;
  }

  // Stores to young objects are not logged, so the snapshot must have none.
  void start_marking(Pause& pause, Duration work) {
    if (cycle_.phase() != CyclePhase::idle) return;
    const Team team =
        toolkit_.team(pause, toolkit_.options.concurrent_marking ? work : Duration::max());
    if (toolkit_.options.promotion_in_place) {
      generations_.remember_slots_in(team, generations_.promote_in_place(team));
    } else {
      evacuate_young(toolkit_, generations_, team,
                     {.old = generations_.old(), .old_leaves = generations_.old_leaves()});
      free_dead_humongous(toolkit_, generations_, team);
    }
    generations_.close_old_regions();
    generations_.expose_unpinned_islands();
    // Every slot in the young set can go: the only young targets left are islands, which need none.
    generations_.remembered().flush_young();
    const LogBuffers logged = toolkit_.world.logs().slots.take_all();
    team.for_each("rearm", logged.size(), [&](unsigned, std::size_t i) {
      for (const Word slot : logged[i]->entries()) LogBits::rearm(slot_at(unpack(slot)));
    });
    pacing_.forget_survivors();
    is_marking_wanted_ = false;
    cycle_.start(team);
  }

  void pause_full(Pause& pause, Softs softs) {
    const Team team = toolkit_.team(pause);
    pause.record().kind = PauseKind::full;
    is_marking_wanted_ = false;
    cycle_.abandon(team);
    generations_.set_batches({});
    generations_.close_old_regions();
    toolkit_.references.tick();
    const std::uint64_t soft_cutoff = softs == Softs::clear_all
                                          ? SoftPolicy::kKeepNone
                                          : toolkit_.references.soft_policy().cutoff();
    live_bytes_ = generations_.compact(team, marker_, soft_cutoff).live_bytes;
    pause.phase("unload", [&] { toolkit_.references.tidy(); });
    pause.record().live_bytes = live_bytes_;
    pacing_.forget_survivors();
    after_reclaiming(HeapSizing::Trace::in_pause);
    if (pacing_.room() == 0) pacing_.give_up_reserve();
    end_pause(pause);
  }

  void after_reclaiming(HeapSizing::Trace trace) {
    pacing_.after_reclaiming(marker_.survivors().live_bytes, trace);
    const std::size_t to_limit = toolkit_.sizing.bytes_to_limit();
    toolkit_.references.soft_policy().after_trace(static_cast<double>(pacing_.room() + to_limit),
                                                  marker_.discovery().oldest_soft_kept());
    exhaustion_.after_collection(
        toolkit_.regions.count(RegionKind::free) * toolkit_.geometry.region_size() + to_limit,
        toolkit_.sizing.limit());
  }

  void end_pause(Pause& pause) {
    pacing_.plan_eden(cycle_.phase() == CyclePhase::compacting);
    pacing_.report(pause.record().figures);
    if (refinement_) refinement_->after_pause(pause.record().scanned_cards);
    has_allocated_.store(false, std::memory_order_relaxed);
  }

  Range try_allocate(MemoryRequest request, std::size_t keep_free) {
    SpaceLimits limits = pacing_.eden_limits();
    limits.keep_free = std::min(limits.keep_free, keep_free);
    request = toolkit_.share_of(limits.bytes, request);
    Range memory;
    if (toolkit_.geometry.is_humongous(request.needed)) {
      memory = generations_.take_humongous(request.needed, limits.keep_free);
    } else if (request.starts_old) {
      memory = generations_.old().take(request, {pacing_.pretenure_limit(), limits.keep_free});
    } else {
      memory = generations_.eden().take(request, limits);
    }
    if (!memory.empty() && !has_allocated_.load(std::memory_order_relaxed)) {
      has_allocated_.store(true, std::memory_order_relaxed);
    }
    return memory;
  }

  /// In a pause. It uses the regions that are kept for copying only if it is the last chance.
  Range allocate_or_grow(MemoryRequest request, std::size_t growth) {
    const auto attempt = [&] {
      return try_allocate(request, request.is_last_chance ? 0 : pacing_.reserve());
    };
    if (growth == 0) return attempt();
    const auto plan = [&] { pacing_.plan_eden(cycle_.phase() == CyclePhase::compacting); };
    return toolkit_.sizing.allocate_or_grow(request.needed, plan, attempt, growth);
  }

  /// Tries ever dearer remedies: a young pause, a somewhat larger heap, mixed pauses, a whole
  /// cycle, a heap of any size, a full pause. Each ends with an attempt inside the pause, where no
  /// other thread can take the memory.
  Range collect_and_allocate(MutatorState& self, MemoryRequest request) {
    const Cause cause = toolkit_.cause_of(request);
    const std::uint64_t cycles_before = cycle_.count();
    for (;; stall(self)) {
      Range memory = try_allocate(request);  // without the lock, for which all would queue
      if (!memory.empty()) return memory;
      Coordinator coordinator{toolkit_.world, self};
      memory = try_allocate(request);
      if (!memory.empty()) return memory;

      // Other threads may keep the cycles coming, and none of those makes a long free run.
      const bool is_overtaken =
          cause == Cause::humongous_allocation && cycle_.count() > cycles_before + 2;
      const auto is_waiting_over = [&] {
        const bool is_held_by_test = cycle_.is_concurrent() && toolkit_.controls.has_hold();
        return cycle_.phase() == CyclePhase::idle || is_held_by_test || is_overtaken;
      };
      const auto growth = [&] {
        return is_waiting_over() ? toolkit_.options.size
                                 : toolkit_.sizing.growth_beside_trace(marker_.traced_bytes());
      };

      // Beside a cycle, another pause helps only if Eden has something in it, or the heap can grow.
      if (!cycle_.is_concurrent() || has_allocated_.load(std::memory_order_relaxed) ||
          std::min(growth(), toolkit_.sizing.bytes_to_limit()) != 0) {
        coordinator.pause(cause, [&](Pause& pause) {
          pause_young(pause,
                      may_cycle_help(cause, cycles_before) ? Marking::if_due : Marking::not_now);
          memory = try_allocate(request, pacing_.reserve());
          if (!memory.empty()) return;
          if (may_cycle_help(cause, cycles_before)) start_marking(pause, {});
          memory = allocate_or_grow(request, growth());
        });
        if (!memory.empty()) return memory;
      }
      if (is_waiting_over()) return last_resort(coordinator, cause, request);
    }
  }

  /// A request is owed one whole cycle. Where threads outnumber cores, the others may use up what
  /// that freed before its own thread runs again, which says nothing against another.
  bool may_cycle_help(Cause cause, std::uint64_t cycles_before) const {
    if (exhaustion_.fruitless_collections() >= kMostFruitlessCycles) return false;
    const std::uint64_t awaited = cycle_.count() - cycles_before;
    return awaited == 0 || (cause != Cause::humongous_allocation && awaited < kMostAwaitedCycles &&
                            pacing_.room() < pacing_.room_after_cycle());
  }

  Range last_resort(Coordinator& coordinator, Cause cause, MemoryRequest request) {
    request.is_last_chance = true;
    Range memory;
    coordinator.pause(cause, [&](Pause& pause) {
      pause.await_bytes(request.needed);
      for (const Softs softs : {Softs::by_policy, Softs::clear_all}) {
        pause_full(pause, softs);
        if (!exhaustion_.is_hopeless()) memory = allocate_or_grow(request, toolkit_.options.size);
        // A second pass also frees the pool entries that the first has unlinked.
        const bool may_free_more =
            toolkit_.references.soft_policy().kept_any() || pause.record().references_cleared != 0;
        if (!memory.empty() || !may_free_more) return;
      }
    });
    if (memory.empty()) throw exhaustion_.error(toolkit_.regions, request.needed, live_bytes_);
    return memory;
  }

  void stall(MutatorState& self) {
    if (!cycle_.is_concurrent()) return;
    const auto start = Clock::now();
    cycle_.await_phase_end(self);
    toolkit_.world.events().report(
        StallRecord{StallKind::waiting_for_memory, self.name(), start, Clock::now() - start});
  }

  void run_to_end_of(MutatorState& self, std::uint64_t wanted) {
    for (;; cycle_.await_phase_end(self)) {
      Coordinator coordinator{toolkit_.world, self};
      const bool has_started = cycle_.count() >= wanted;
      if (cycle_.count() > wanted || (has_started && cycle_.phase() == CyclePhase::idle)) return;
      if (cycle_.is_concurrent()) continue;
      coordinator.pause(Cause::requested, [&](Pause& pause) {
        pause_young(pause, has_started ? Marking::not_now : Marking::now);
      });
    }
  }

  Toolkit& toolkit_;
  BatchedGenerations generations_{toolkit_, MarkingCycle::lanes_for(toolkit_.options) + 1};
  Marker marker_{toolkit_, MarkingCycle::lanes_for(toolkit_.options)};
  Pacing pacing_{toolkit_, generations_};
  Exhaustion exhaustion_;
  std::size_t live_bytes_ = 0;
  bool is_marking_wanted_ = false;
  std::atomic<bool> has_allocated_ = false;  // since the last young or full pause
  MarkingCycle cycle_{toolkit_, generations_, marker_, pacing_};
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
          .promotes_in_place = options.promotion_in_place,
          .needs_barrier = true};
}

}  // namespace
}  // namespace tessera::regional

tessera::CollectorKind tessera::regional_kind() {
  return {"regional", "parallel young pauses, concurrent marking and mixed pauses, to a pause goal",
          create_collector<regional::Regional>, regional::configure_regional};
}
