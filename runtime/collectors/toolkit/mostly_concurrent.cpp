#include <tessera/runtime/collectors/toolkit/mostly_concurrent.hpp>

namespace tessera::internals {
namespace {

// After this many cycles in a row that free almost nothing, only a full collection can tell more.
constexpr unsigned kMostFruitlessCycles = 3;

// A request that has been passed over for this many may need more than a cycle can give.
constexpr unsigned kMostAwaitedCycles = 8;

// After this many evacuations that other threads have had the use of, a request gets its pause.
constexpr unsigned kMostTurns = 4;

// In pause goals.
constexpr double kUsualAssist = 0.2;
constexpr double kLongestAssist = 0.5;

}  // namespace

void MostlyConcurrent::start_threads() {
  room_after_trace_ = room({});
  cycle_.start_thread();
}

Range MostlyConcurrent::assist_and_try(MutatorState& self, MemoryRequest& request) {
  assist_if_behind(self, request);
  fault_in_ahead(self, request);
  return try_allocate(request);
}

Range MostlyConcurrent::allocate(MutatorState& self, MemoryRequest request) {
  const Range memory = assist_and_try(self, request);
  if (!memory.empty()) return memory;
  toolkit.world.safepoints().join_stop(self);
  const auto deadline = Clock::now() + toolkit.options.pause_goal / 2;
  while (is_cycle_hurried() && cycle_.is_concurrent() && !toolkit.controls.has_hold() &&
         Clock::now() < deadline)
    stall(self, deadline);
  return collect_and_allocate(self, request);
}

Range MostlyConcurrent::try_allocate_after_pause(MemoryRequest request) {
  const bool is_nearly_full = Exhaustion::is_nearly_full(room(request), toolkit.sizing.bytes());
  return is_nearly_full && !request.is_last_chance ? Range{} : try_allocate(request);
}

void MostlyConcurrent::on_long_log(MutatorState& self) {
  MemoryRequest nothing;
  assist_if_behind(self, nothing);
  if (toolkit.barrier.is_long()) shorten_log(self);
}

void MostlyConcurrent::shorten_log(MutatorState& self) {
  Coordinator coordinator{toolkit.world, self};
  if (toolkit.barrier.is_long()) pause_young(coordinator, Cause::long_log);
}

void MostlyConcurrent::hasten_cycle(MutatorState& self, Duration time) {
  if (toolkit.controls.has_hold()) return;
  if (cycle_.is_concurrent()) return stall(self, Clock::now() + time);
  Coordinator coordinator{toolkit.world, self};
  if (cycle_.phase() == CyclePhase::reclaiming) pause_young(coordinator, Cause::marking);
}

class MostlyConcurrent::Approach : detail::NonCopyable {
 public:
  explicit Approach(MostlyConcurrent& collector) : count_{collector.threads_approaching_} {
    ++count_;
  }
  ~Approach() { --count_; }

 private:
  std::atomic<unsigned>& count_;
};

void MostlyConcurrent::collect(MutatorState& self, Collection collection) {
  if (collection == Collection::concurrent) return run_to_end_of(self, cycle_.major_count() + 1);
  if (collection == Collection::finish_cycle) return run_to_end_of(self, cycle_.major_count());
  const Approach approach{*this};
  if (collection != Collection::full) before_young_pause(self, Cause::requested);
  Coordinator{toolkit.world, self}.pause(Cause::requested, [&](Pause& pause) {
    if (collection == Collection::full) return collect_fully(pause);
    pause_young(pause, collection == Collection::start_marking ? Marking::soon : Marking::if_due);
  });
}

void MostlyConcurrent::pause_young(Coordinator& coordinator, Cause cause) {
  coordinator.pause(cause, [&](Pause& pause) { pause_young(pause, Marking::if_due); });
}

void MostlyConcurrent::pause_young(Pause& pause, Marking marking) {
  toolkit.references.tick(pause);
  pause.record().kind = PauseKind::young;
  collect_young(pause);
  if (cycle_.phase() == CyclePhase::reclaiming && has_reclaimed_all()) cycle_.finish(pause);
  if (marking == Marking::soon) is_marking_wanted_ = true;
  if (marking != Marking::not_now && cycle_.phase() == CyclePhase::idle) {
    const bool must_be_major = marking == Marking::now || is_marking_wanted();
    if (must_be_major || wants_marking()) start_marking(pause, !must_be_major);
  }
  end_collection(pause);
}

// It uses the workers that the young collection has woken, unless the whole cycle is to follow.
void MostlyConcurrent::start_marking(Pause& pause, bool may_be_minor) {
  if (cycle_.phase() != CyclePhase::idle) return;
  const auto awake = std::max(static_cast<unsigned>(pause.record().workers.size()), 1U);
  const Team team = toolkit.options.concurrent_marking ? Team{pause, toolkit.workers, awake}
                                                       : toolkit.team(pause);
  const std::optional<MinorScope> minor =
      may_be_minor ? prepare_minor_snapshot(team) : std::nullopt;
  if (!minor) prepare_snapshot(team);
  is_marking_wanted_ = false;
  forecast.before_marking();
  if (toolkit.options.concurrent_marking) toolkit.sizing.before_concurrent_trace(pause, room({}));
  room_at_start_ = static_cast<double>(room({}));
  snapshot_bytes_ = static_cast<double>((minor ? minor->regions.size() : regions.used()) *
                                        toolkit.geometry.region_size());
  expected_live_ = minor ? minor->expected_live : forecast.expected_live(snapshot_bytes_);
  cycle_.start(team, minor);
}

// Threads that waited for the cleanup pause may have used up all that it freed by now. If that
// counted as memory that the cycle could not free, every cycle would make the heap larger.
void MostlyConcurrent::after_cycle(Pause& pause, const MarkingCycle::Result& result) {
  if (cycle_.is_minor()) return;
  forecast.after_marking(static_cast<double>(result.traced_bytes), in_seconds(result.unassisted));
  reused_ = less_by(regions.used(), result.regions_after_cleanup) * toolkit.geometry.region_size();
  after_trace(pause, result.survivors, std::exchange(last_failed_, {}),
              HeapSizer::Trace::concurrent, reused_);
}

// A trace that the timer asks for will be a cycle, whatever the last one was.
Duration MostlyConcurrent::trace_cost(Pause& /*pause*/, std::size_t live_bytes) {
  return from_seconds(forecast.cycle_seconds(static_cast<double>(live_bytes)));
}

void MostlyConcurrent::before_full_collection(Pause& pause) {
  is_marking_wanted_ = false;
  reused_ = 0;
  cycle_.abandon(toolkit.team(pause));
  toolkit.references.tick(pause);
}

// One chunk for each TLAB is several times the rate at which Eden needs them. The thread is safe
// meanwhile, since a huge page can take milliseconds in a virtual machine. A humongous object's
// first page must come now, as no pause can begin between its allocation and its header's store.
void MostlyConcurrent::fault_in_ahead(MutatorState& self, MemoryRequest request) {
  const Address address = toolkit.geometry.is_humongous(request.needed)
                              ? regions.touch_ahead_of_humongous(request.needed)
                              : regions.touch_ahead(regions_needed_soon());
  if (address == 0) return;
  const SafeScope safe{toolkit.world.safepoints(), self};
  regions.memory().fault_in(address);
}

double MostlyConcurrent::shrink_to_afford(MemoryRequest& request, double owed, double usual) {
  constexpr std::size_t kSmallestTlab = 8_KiB;
  if (owed <= usual) return owed;
  const auto wanted = static_cast<double>(request.wanted);
  const std::size_t affordable =
      align_up(static_cast<std::size_t>(wanted * usual / owed), kAlignment);
  request.wanted = std::min(request.wanted, std::max({affordable, request.needed, kSmallestTlab}));
  return owed * static_cast<double>(request.wanted) / wanted;
}

void MostlyConcurrent::assist_if_behind(MutatorState& self, MemoryRequest& request) {
  if (!cycle_.is_concurrent() || toolkit.controls.has_hold()) return;
  const double whole_room = room_for_cycle();
  const double room_left = expected_room();
  const double live = policy::revised_live(
      expected_live_, static_cast<double>(marker.traced_bytes()), snapshot_bytes_);
  const double lag = policy::marking_lag(cycle_.progress(live), whole_room, room_left);
  if (lag <= 0 && !marker.satb().has_backlog()) return;
  const auto start = Clock::now();
  const double seconds =
      policy::assist_seconds(lag, static_cast<double>(request.wanted),
                             live * forecast.seconds_per_byte(), whole_room, room_left);
  const double share_of_goal =
      shrink_to_afford(request, seconds / in_seconds(toolkit.options.pause_goal), kUsualAssist);
  const MarkingCycle::Assist assist =
      cycle_.assist(self, std::clamp(share_of_goal, MarkingCycle::kShortestAssist, kLongestAssist));
  if (assist == MarkingCycle::Assist::refused) return;
  // Some work is for the cycle's thread alone, and then the best help is to leave it a core.
  if (assist == MarkingCycle::Assist::ran_out && share_of_goal > MarkingCycle::kShortestAssist) {
    cycle_.await_phase_end(self, start + from_seconds(in_seconds(toolkit.options.pause_goal) *
                                                      std::min(share_of_goal, kLongestAssist)));
  }
  self.report_stall(StallKind::marking_assist, start);
}

// A cycle aims to leave a fifth of this. If the cleanup pause has freed much, the follow-up must
// leave two fifths of that, or the next cycle would start with no room.
double MostlyConcurrent::room_for_cycle() {
  if (cycle_.phase() != CyclePhase::following_up) return room_at_start_;
  const std::size_t taken_since = less_by(regions.used(), cycle_.regions_after_cleanup());
  return std::max(room_at_start_,
                  2 * static_cast<double>(room({}) + taken_since * toolkit.geometry.region_size()));
}

/// Tries ever dearer remedies: a young pause, a somewhat larger heap, the pauses that finish a
/// cycle, a whole cycle, a heap of any size, and the last resort. Each ends with an attempt inside
/// the pause, where no other thread can take the memory.
Range MostlyConcurrent::collect_and_allocate(MutatorState& self, MemoryRequest request) {
  const Cause cause = toolkit.cause_of(request);
  const std::uint64_t cycles_before = cycle_.major_count();
  for (bool is_first_pause = true;; stall(self)) {
    Range memory = try_allocate(request);  // without the lock, for which all would queue
    if (!memory.empty()) return memory;
    const Approach approach{*this};
    std::optional<Coordinator> coordinator;
    for (unsigned turn = 0; turn == 0 || (turn < kMostTurns && is_young_pause_premature());
         ++turn) {
      coordinator.reset();
      before_young_pause(self, cause);
      coordinator.emplace(toolkit.world, self);
      memory = try_allocate(request);
      if (!memory.empty()) return memory;
    }

    // Other threads may keep the cycles coming, and none of those makes a long free run.
    const bool is_overtaken =
        cause == Cause::humongous_allocation && cycle_.major_count() > cycles_before + 2;
    const auto is_waiting_over = [&] {
      const bool is_held_by_test = cycle_.is_concurrent() && toolkit.controls.has_hold();
      return cycle_.phase() == CyclePhase::idle || is_held_by_test || is_overtaken;
    };
    const auto growth = [&] {
      // What a minor cycle has traced says nothing of the live data, since dead old objects keep
      // it.
      const std::size_t traced = cycle_.is_minor() ? 0 : marker.traced_bytes();
      return is_waiting_over() ? toolkit.options.size : toolkit.sizing.growth_beside_trace(traced);
    };
    // Beside a cycle, another pause helps only if it has something to collect, or the heap can
    // grow.
    if (!cycle_.is_concurrent() || has_young_garbage() ||
        std::min(growth(), toolkit.sizing.bytes_to_limit()) != 0) {
      coordinator->pause(cause, [&](Pause& pause) {
        last_failed_ = request;
        if (std::exchange(is_first_pause, false)) on_failure(request);
        pause_young(pause,
                    may_cycle_help(cause, cycles_before) ? Marking::if_due : Marking::not_now);
        memory = try_allocate_after_pause(request);
        if (!memory.empty()) return;
        if (may_cycle_help(cause, cycles_before)) start_marking(pause);
        memory = allocate_or_grow(pause, request, growth());
        // Minor cycles could otherwise follow one another for as long as this request waits.
        is_marking_wanted_ |= memory.empty() && cycle_.is_concurrent() && cycle_.is_minor();
      });
      if (!memory.empty()) return memory;
    }
    if (!is_waiting_over()) continue;

    request.is_last_chance = true;
    coordinator->pause(cause, [&](Pause& pause) { memory = last_resort(pause, request); });
    if (memory.empty()) throw out_of_memory(request);
    return memory;
  }
}

/// A request is owed one whole major cycle. Where threads outnumber cores, the others may use up
/// what that freed before its own thread runs again, which says nothing against another.
bool MostlyConcurrent::may_cycle_help(Cause cause, std::uint64_t cycles_before) {
  if (exhaustion_.fruitless_collections() >= kMostFruitlessCycles) return false;
  const std::uint64_t awaited = cycle_.major_count() - cycles_before;
  return awaited == 0 || (cause != Cause::humongous_allocation && awaited < kMostAwaitedCycles &&
                          room({}) < room_after_cycle() + reused_);
}

void MostlyConcurrent::stall(MutatorState& self, Clock::time_point deadline) {
  if (!cycle_.is_concurrent()) return;
  const auto start = Clock::now();
  cycle_.await_phase_end(self, deadline);
  self.report_stall(StallKind::waiting_for_memory, start);
}

/// Waits for the end of the major cycle with this number, and starts it if need be.
/// If it has ended already, a minor cycle that is under way takes its place.
void MostlyConcurrent::run_to_end_of(MutatorState& self, std::uint64_t wanted) {
  const auto has_ended = [&, first = cycle_.count()] {
    const bool is_other = cycle_.is_minor() && cycle_.count() != first;
    return cycle_.major_count() > wanted ||
           (cycle_.major_count() == wanted && (cycle_.phase() == CyclePhase::idle || is_other));
  };
  for (;; cycle_.await_phase_end(self)) {
    const Approach approach{*this};
    if (!has_ended() && !cycle_.is_concurrent()) before_young_pause(self, Cause::requested);
    Coordinator coordinator{toolkit.world, self};
    if (has_ended()) return;
    const bool has_started = cycle_.major_count() >= wanted;
    is_marking_wanted_ |= !has_started;
    if (cycle_.is_concurrent()) continue;
    coordinator.pause(Cause::requested, [&](Pause& pause) {
      pause_young(pause, has_started ? Marking::not_now : Marking::now);
    });
  }
}

}  // namespace tessera::internals
