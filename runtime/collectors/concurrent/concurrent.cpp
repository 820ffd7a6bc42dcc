// The concurrent collector: `regional`'s generations and marking, with the copying moved out of the
// pauses and behind a load barrier.
//
// When Eden has used its share of the memory, a short pause, the *flip*, chooses what to evacuate:
// the young regions, and after marking some batches of old ones. It moves only the objects that
// stacks refer to. From then on the program never sees an original, because a load that finds one
// copies it first. So only one copy is ever written, and plain data needs no barrier. Tracers copy
// the rest beside the program, on spare cores or as assists. A second short pause finds that no
// work is left, which decides the weak references. The regions are freed beside the program, and a
// third pause, the young one, learns from it all and plans the next Eden.
//
// A flip can also promote the young regions where they stand. Marking starts with such a flip.

#include <tessera/barriers/loads/program_files.hpp>
#include <tessera/runtime/collectors/concurrent/background.hpp>
#include <tessera/runtime/collectors/concurrent/pacer.hpp>
#include <tessera/runtime/collectors/toolkit/batches/rebuild.hpp>
#include <tessera/runtime/collectors/toolkit/collector_kind.hpp>
#include <tessera/runtime/collectors/toolkit/mostly_concurrent.hpp>
#include <tessera/runtime/collectors/toolkit/verification/batch_rule.hpp>

namespace tessera::internals {
namespace concurrent {
namespace {

constexpr std::chrono::microseconds kLongestGoal{250};

// In pause goals.
constexpr double kShortestAssist = 0.08;
constexpr double kUsualAssist = 0.25;
constexpr double kLongestAssist = 0.5;

class ConcurrentCollector final : public MostlyConcurrent {
 public:
  explicit ConcurrentCollector(Toolkit& tools) : MostlyConcurrent{tools} {
    toolkit.barrier.log_tables.add_second(regions.reserved(), regions.table_backing());
  }

 private:
  // Evacuations go on meanwhile, and the cleanup comes between two of them.
  void run_cycle(CycleSteps& steps) override {
    do {
      steps.concurrent_mark();
    } while (!steps.pause_remark());
    steps.concurrent_clear();
    Cleanup cleanup;
    steps.pause_cleanup(
        [&] {
          cleanup = free_and_choose();
          return cleanup.regions_freed();
        },
        [&](const Team& team) {
          clean_up(team.pause(), std::move(cleanup));
          steps.record().chosen_regions = generations_.waiting_regions();
        },
        &rebuild_);
    is_cleanup_waiting_ = false;  // also if the cycle has been abandoned
    steps.concurrent_unload();
    steps.concurrent_follow_up("concurrent_rebuild", "rebuild");
  }

  struct Cleanup {
    std::size_t old_regions_freed = 0;
    std::size_t humongous_regions_freed = 0;
    std::vector<policy::Batch> batches;

    std::size_t regions_freed() const { return old_regions_freed + humongous_regions_freed; }
  };

  Cleanup free_and_choose() {
    const auto is_empty = [&](RegionIndex i) {
      return marker.covers_region(i) && marker.live_bytes(i) == 0;
    };
    std::vector<policy::OldRegion> old = generations_.marked_regions(marker);
    std::vector<RegionIndex> dead = generations_.humongous_objects();
    std::erase_if(dead, std::not_fn(is_empty));
    Cleanup cleanup{.humongous_regions_freed = generations_.free_humongous(dead, is_empty)};
    for (const RegionIndex region : dead) marker.forget_empty(region);
    cleanup.old_regions_freed = std::erase_if(old, [&](const policy::OldRegion& region) {
      if (region.live_bytes != 0) return false;
      marker.forget_empty(region.index);
      generations_.states().release(region.index);
      return true;
    });
    cleanup.batches =
        pacer_.choose_batches(std::move(old), marker.traced_bytes(), cleanup.regions_freed());
    return cleanup;
  }

  void clean_up(Pause& pause, Cleanup cleanup) {
    is_cleanup_waiting_ = false;
    pause.record().old_regions_freed = cleanup.old_regions_freed;
    pause.record().humongous_regions_freed = cleanup.humongous_regions_freed;
    generations_.set_batches(pause, std::move(cleanup.batches));
    pause.phase("plan_rebuild", [&] { rebuild_.begin(pause, marker); });
    end_collection(pause);
  }

  // A thread that has run out of runway works until the evacuation is over. Only if that leaves no
  // room, time and again, does the base class try its dearer remedies.
  Range allocate(MutatorState& self, MemoryRequest request) override {
    constexpr int kMostEvacuations = 2;
    pacer_.spare_cores().sample_if_due();
    assist_evacuation(self, request);
    Range memory = assist_and_try(self, request);
    for (int awaited = 0; memory.empty() && awaited < kMostEvacuations; ++awaited) {
      if (!is_nearly_full_) try_to_flip(self, toolkit.cause_of(request));
      memory = try_allocate(request);
      if (!memory.empty() || evacuation_.stage() == Stage::idle) break;
      const auto start = Clock::now();
      finish_evacuation(self);
      conclude(self);
      self.report_stall(StallKind::waiting_for_memory, start);
      memory = try_allocate(request);
    }
    return memory.empty() ? collect_and_allocate(self, request) : memory;
  }

  void shorten_log(MutatorState& self) override { hasten_evacuation(self, Cause::long_log); }

  void hasten_cycle(MutatorState& self, Duration time) override {
    if (!is_reclaiming()) return MostlyConcurrent::hasten_cycle(self, time);
    hasten_evacuation(self, Cause::marking);
  }

  void hasten_evacuation(MutatorState& self, Cause cause) {
    evacuation_.stage() == Stage::idle ? try_to_flip(self, cause) : assist(self, kUsualAssist);
  }

  /// One thread flips, and meanwhile the others go on allocating.
  void try_to_flip(MutatorState& self, Cause cause) {
    if (evacuation_.stage() == Stage::walking)
      work_until(self, [&] { return evacuation_.stage() != Stage::walking; });
    const std::uint64_t plans = plans_;
    if (evacuation_.stage() != Stage::idle || is_flip_coming_.exchange(true)) return;
    Coordinator coordinator{toolkit.world, self, Coordinator::When::at_once};
    const bool has_reason = has_allocated_ || cause == Cause::long_log || is_reclaiming();
    if (evacuation_.stage() == Stage::idle && plans_ == plans && has_reason &&
        !flip(coordinator, cause))
      pause_young(coordinator, cause);
    is_flip_coming_ = false;
  }

  /// False if the plan is to move nothing, which a young pause then carries out.
  bool flip(Coordinator& coordinator, Cause cause) {
    const FlipPlan plan = pacer_.plan_flip(is_reclaiming(), cause == Cause::requested);
    evacuation_.prepare(plan, cycle().phase() != CyclePhase::idle);
    if (!plan.moves_objects()) return false;
    race_point("flip");
    coordinator.pause(cause, [&](Pause& pause) {
      pause.record().kind = PauseKind::flip;
      toolkit.references.tick(pause);
      flip(pause, plan);
    });
    background_.wake();
    return true;
  }

  void flip(Pause& pause, const FlipPlan& plan) {
    pacer_.before_flip(pause, plan);
    evacuation_.flip(pause, plan, pause.record().cause);
    has_allocated_ = false;
    if (!plan.moves_objects()) background_.wake();
  }

  void assist_evacuation(MutatorState& self, MemoryRequest& request) {
    if (evacuation_.stage() == Stage::idle || !self.may_volunteer) return;
    if (evacuation_.stage() == Stage::freed) return void(try_to_conclude(self));
    const double price = pacer_.price_of(request.wanted) / in_seconds(toolkit.options.pause_goal);
    if (price == 0) return;
    const double owed =
        shrink_to_afford(request, price * static_cast<double>(request.wanted), kUsualAssist);
    assist(self, std::clamp(owed, kShortestAssist, kLongestAssist));
  }

  // A long list is work for one thread only. The others must still pay, or they would run on until
  // they had to wait for all of it.
  void assist(MutatorState& self, double share_of_goal) {
    if (is_held()) return;
    const auto start = Clock::now();
    const auto must_stop = [&, end = start + toolkit.options.pause_goal * share_of_goal] {
      return self.is_asked() || Clock::now() >= end;
    };
    Healing::hand_in(self);
    while (!must_stop() && is_evacuating() && !is_held()) {
      if (!evacuation_.advance(self, Worker::mutator, must_stop)) std::this_thread::yield();
    }
    self.report_stall(StallKind::evacuation_assist, start);
    try_to_conclude(self);
  }

  // A thread that is coming to make a young pause concludes the evacuation with that.
  bool take_turn(MutatorState& self, const WorkPool::Stop& stop, unsigned helpers) {
    if (evacuation_.stage() == Stage::freed)
      return !is_young_pause_coming() && try_to_conclude(self);
    return !is_held() && evacuation_.advance(self, Worker::background, stop, helpers);
  }

  bool try_to_conclude(MutatorState& self) {
    if (evacuation_.stage() != Stage::freed || is_concluding_.exchange(true)) return false;
    conclude(self);
    is_concluding_ = false;
    return true;
  }

  void conclude(MutatorState& self) {
    Coordinator coordinator{toolkit.world, self, Coordinator::When::at_once};
    if (evacuation_.stage() != Stage::freed) return;
    if (cycle().phase() == CyclePhase::idle && (is_marking_wanted() || wants_marking()))
      evacuation_.arm_young();
    pause_young(coordinator, evacuation_.cause());
  }

  bool is_evacuating() const override { return evacuation_.is_under_way(); }

  // The marking thread only waits, since its work would take some mutator's core. It holds the next
  // flip back, or its cleanup might never get a turn. It does work if a test holds the others.
  void finish_evacuation(MutatorState& self) override {
    const auto is_next = [&, count = evacuation_.count()] { return evacuation_.count() != count; };
    if (!cycle().is_own_thread(self)) return work_until(self, is_next);
    while (is_evacuating() && !is_next() && !is_held()) {
      is_cleanup_waiting_ = true;
      evacuation_.await_progress(self, std::chrono::milliseconds{1});
    }
    work_until(self, is_next);
  }

  void work_until(MutatorState& self, const std::function<bool()>& is_far_enough) {
    const Participant::Delay delay{self};
    while (evacuation_.is_under_way() && !is_far_enough()) {
      Healing::hand_in(self);
      if (!evacuation_.advance(self, Worker::mutator, [&] { return self.is_asked(); }))
        evacuation_.await_progress(self, std::chrono::microseconds{50});
      toolkit.world.safepoints().poll(self);
    }
  }

  // A request needs an evacuation that begins after it. For a thread that is out of memory, the one
  // under way will do. Making a Coordinator finishes that one, all but its last pause.
  void before_young_pause(MutatorState& self, Cause cause) override {
    const auto start = Clock::now();
    const bool is_request = cause == Cause::requested;
    const std::uint64_t before = evacuation_.count();
    bool has_waited = is_evacuating();
    for (;; has_waited = true) {
      Coordinator coordinator{toolkit.world, self};
      const bool is_freed = evacuation_.stage() == Stage::freed;
      if (evacuation_.count() != before || (is_freed && !is_request)) break;
      if (is_freed) {
        pause_young(coordinator, evacuation_.cause());
        continue;
      }
      const bool has_batches = is_reclaiming() && !has_reclaimed_all();
      if (!(is_request || has_allocated_ || has_batches) || !flip(coordinator, cause)) break;
    }
    if (has_waited && !is_request) self.report_stall(StallKind::waiting_for_memory, start);
  }

  bool is_young_pause_premature() override {
    return evacuation_.stage() == Stage::idle && pacer_.plan_flip(false, false).moves_objects() &&
           generations_.eden().region_bytes() > pacer_.eden_limits().bytes / 2;
  }

  void collect(MutatorState& self, Collection collection) override {
    if (collection == Collection::finish_cycle) {
      finish_evacuation(self);
      conclude(self);
    }
    if (collection != Collection::young || toolkit.controls.evacuation_hold() == EvacuationPoint{})
      return MostlyConcurrent::collect(self, collection);
    if (evacuation_.stage() <= Stage::walking) {
      Coordinator coordinator{toolkit.world, self};
      if (evacuation_.stage() == Stage::idle) flip(coordinator, Cause::requested);
    }
    work_until(self, [&] { return is_held(); });
  }

  bool is_held() const {
    const auto point = static_cast<int>(toolkit.controls.evacuation_hold());
    return point != 0 &&
           static_cast<int>(evacuation_.stage()) >= static_cast<int>(Stage::walking) + point;
  }

  void collect_young(Pause& pause) override {
    if (evacuation_.stage() == Stage::freed) {
      pacer_.after_evacuation(pause.record(), evacuation_.conclude(pause));
      grow_beside_marking(pause);
      return;
    }
    const FlipPlan plan = pacer_.plan_flip(false, pause.record().cause == Cause::requested);
    if (!plan.moves_objects()) flip(pause, plan);
  }

  // Otherwise the heap would grow only for a thread that has waited for a whole evacuation.
  void grow_beside_marking(const Pause& pause) {
    if (cycle().phase() == CyclePhase::idle) return;
    const std::size_t lack = less_by(toolkit.sizing.bytes() / 4, pacer_.room());
    toolkit.sizing.grow(pause, std::min(lack, growth_beside_marking()));
  }

  std::size_t growth_beside_marking() const {
    return toolkit.sizing.growth_beside_trace(marker.traced_bytes());
  }

  bool wants_marking() override { return pacer_.should_start_marking(room_after_cycle()); }

  // Stores to young objects are not logged, so the snapshot must have none. The swap of the tables
  // makes every slot unlogged.
  void prepare_snapshot(const Team& team) override {
    Pause& pause = team.pause();
    if (evacuation_.stage() == Stage::idle) {
      FlipPlan plan = pacer_.plan_flip(false, false);
      plan.promotes_in_place = true;
      flip(pause, plan);
    }
    pacer_.before_marking();
    generations_.close_old_regions(pause);
    generations_.expose_unpinned_islands(pause);
    evacuation_.retire_log(pause);
  }

  bool is_reclaiming() const { return cycle().phase() == CyclePhase::reclaiming; }
  bool has_reclaimed_all() override { return generations_.waiting_batches().empty(); }

  Survivors collect_all(const Team& team, const FullCollection& how) override {
    Pause& pause = team.pause();
    evacuation_.finish_walk(pause);
    if (evacuation_.stage() == Stage::freed) evacuation_.conclude(pause);
    generations_.remembered().flush_young();
    generations_.set_batches(pause, {});
    generations_.close_old_regions(pause);
    has_allocated_ = false;
    return generations_.compact(team, marker, how.soft_cutoff);
  }

  void end_collection(Pause& pause) override {
    if (pause.record().kind == PauseKind::full) pacer_.after_full_collection();
    plan_eden();
    pacer_.report(pause.record().figures);
  }

  void after_growth(MemoryRequest /*waiting*/) override { plan_eden(); }

  // Each runway would otherwise add to a heap whose threads should wait for marking.
  void plan_eden() {
    pacer_.plan_eden(cycle().phase() == CyclePhase::idle || growth_beside_marking() != 0);
    is_nearly_full_ = Exhaustion::is_nearly_full(pacer_.room(), toolkit.sizing.bytes());
    ++plans_;
  }

  void on_failure(MemoryRequest request) override {
    if (toolkit.geometry.is_humongous(request.needed)) pacer_.after_humongous_failure();
  }

  Range try_allocate(MemoryRequest request) override {
    const bool is_on_runway =
        evacuation_.stage() >= Stage::copying || is_flip_coming_ || is_cleanup_waiting_;
    return allocate_within(is_on_runway ? pacer_.limits_of_runway() : pacer_.eden_limits(),
                           request);
  }

  // The regions that are kept for copying are used only at the last chance.
  Range try_allocate_after_pause(MemoryRequest request) override {
    return allocate_within({.keep_free = request.is_last_chance ? 0 : pacer_.reserve()}, request);
  }

  Range allocate_within(SpaceLimits limits, MemoryRequest request) {
    request = toolkit.share_of(pacer_.eden_limits().bytes, request);
    const Range memory = generations_.take(request, limits, pacer_.pretenure_limit());
    if (!memory.empty() && !has_allocated_) has_allocated_ = true;
    return memory;
  }

  void give_back(Range unused) override { generations_.eden().give_back(unused); }
  void on_new_slots(Range slots) override { generations_.states().on_new_slots(slots); }
  bool has_young_garbage() override {
    return has_allocated_ || evacuation_.stage() == Stage::freed;
  }
  std::size_t room(MemoryRequest /*request*/) override { return pacer_.room(); }
  std::size_t room_with_reserve(MemoryRequest request) override {
    return CollectorBase::room(request) + generations_.eden().region_bytes();
  }
  std::size_t regions_needed_soon() override { return pacer_.regions_needed_soon(); }
  double expected_room() override { return pacer_.expected_room(); }
  std::size_t remembered_bytes() override { return generations_.remembered().bytes_of_batches(); }

  // While objects move, slots may refer to originals. The young pause checks what came of it.
  void verify(Pause& pause) override {
    if (evacuation_.stage() == Stage::walking) return CollectorBase::verify(pause);
    if (is_evacuating()) return;
    generations_.remembered().flush_young();
    verify_remembered(regions, toolkit.barrier, generations_, pause, is_reclaiming());
  }

  void start_threads() override {
    background_.start();
    MostlyConcurrent::start_threads();
  }

  void stop_threads() override {
    MostlyConcurrent::stop_threads();
    background_.stop();
  }

  LoadBarrierRequirement requirement_{"concurrent"};
  const std::size_t markers_ = MarkingCycle::workers_for(toolkit.options);
  BatchedGenerations generations_{toolkit,
                                  markers_ + EvacuationCycle::tracers_for(toolkit.options)};
  EvacuationCycle evacuation_{toolkit, generations_, marker, markers_};
  Pacer pacer_{toolkit, generations_, evacuation_, forecast};
  Rebuild rebuild_{regions, toolkit.marks, generations_, toolkit.world.settled_roots(), markers_};

  // These change only in pauses.
  std::uint64_t plans_ = 0;
  bool is_nearly_full_ = false;

  std::atomic<bool> has_allocated_ = false;  // since the last flip or full pause
  std::atomic<bool> is_flip_coming_ = false;
  std::atomic<bool> is_cleanup_waiting_ = false;  // the next flip is put off for it
  std::atomic<bool> is_concluding_ = false;
  Background background_{toolkit, evacuation_,
                         std::bind_front(&ConcurrentCollector::take_turn, this)};
};

Properties configure(HeapOptions& options) {
  if (!options.generations || !options.concurrent_marking || !options.promotion_in_place) {
    throw ConfigurationError{
        "--no-generations, --no-concurrent-marking and --no-promotion-in-place are ablations of "
        "regional, and concurrent cannot do without what they turn off"};
  }
  options.pause_goal = std::min<Duration>(options.pause_goal, kLongestGoal);
  if (options.young_sizing.empty()) options.young_sizing = "memory";
  return {.copies = true,
          .is_generational = true,
          .marks_concurrently = true,
          .has_mixed_pauses = true,
          .promotes_in_place = true,
          .evacuates_concurrently = true,
          .needs_barrier = true,
          .needs_field_log = true};
}

}  // namespace
}  // namespace concurrent

CollectorKind concurrent_kind() {
  return {"concurrent",
          "copies and marks beside the program, behind a load barrier",
          create_collector<concurrent::ConcurrentCollector>,
          concurrent::configure,
          {"minor-cycles", "old-space", "backup-trace"}};
}

}  // namespace tessera::internals
