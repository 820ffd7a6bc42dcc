#pragma once

#include <tessera/runtime/collectors/policy/forecasts/marking_forecast.hpp>
#include <tessera/runtime/collectors/toolkit/collector_base.hpp>
#include <tessera/runtime/collectors/toolkit/concurrent/cycle_steps.hpp>

namespace tessera::internals {

/// The base of a collector that collects new objects in pauses, and marks the whole heap beside the
/// program. It starts the marking cycles, has mutators assist when they get ahead of one, and makes
/// them wait when they have run out. A full collection is its last resort, and abandons the cycle.
class MostlyConcurrent : public CollectorBase {
 public:
  void start_threads() override;
  void stop_threads() override { cycle_.stop_thread(); }
  Range allocate(MutatorState& self, MemoryRequest request) override;
  void on_long_log(MutatorState& self) final;
  void hasten_cycle(MutatorState& self, Duration time) override;
  void collect(MutatorState& self, Collection collection) override;

 protected:
  explicit MostlyConcurrent(Toolkit& tools) : CollectorBase{tools} {}

  /// The usual pause, which also comes during a cycle. It is recorded as young unless it says
  /// otherwise.
  virtual void collect_young(Pause& pause) = 0;

  /// Comes before each such pause that this class asks for, while the world runs. A collector that
  /// evacuates beside the program does so here, and the pause only ends that.
  virtual void before_young_pause(MutatorState& /*self*/, Cause /*cause*/) {}

  /// Under the Coordinator: whether other threads have filled Eden again since that call. The pause
  /// would then free nothing, and its thread would take the memory that is meant for copies.
  virtual bool is_young_pause_premature() { return false; }

  /// Whether some thread is in `before_young_pause`, or on its way from there to the pause.
  bool is_young_pause_coming() const { return threads_approaching_.load() != 0; }

  /// Such a pause at the collector's own wish. It starts marking if that is due.
  void pause_young(Coordinator& coordinator, Cause cause);

  /// For a thread that finds the slot log long. By default it asks for such a pause.
  virtual void shorten_log(MutatorState& self);

  /// Asked after that pause, between cycles. A full heap starts one in any case.
  virtual bool wants_marking() = 0;

  /// Comes in the same pause. Afterwards the marks must be clear and every slot in the heap
  /// unlogged, and until the cleanup pause new objects must go to regions that are free now.
  virtual void prepare_snapshot(const Team& team) = 0;

  /// Asked first if `wants_marking` alone has brought the cycle on. Returning a scope starts a
  /// minor cycle, and its slots must then be all the others that refer to its regions.
  virtual std::optional<MinorScope> prepare_minor_snapshot(const Team& /*team*/) { return {}; }

  /// Takes a cycle through its steps, on the marking thread.
  virtual void run_cycle(CycleSteps& steps) = 0;

  /// After those steps, the cycle ends with the first young pause that leaves this true.
  virtual bool has_reclaimed_all() { return true; }

  /// Whether a young pause during a cycle could free anything, and the room that it would leave.
  virtual bool has_young_garbage() { return false; }
  virtual double expected_room() { return static_cast<double>(room({})); }

  /// If so, a thread that has filled Eden gives the cycle half a pause goal to end first.
  virtual bool is_cycle_hurried() { return false; }

  /// Mutators see to it that this many free regions have their pages, so that no pause waits for
  /// the kernel to clear them.
  virtual std::size_t regions_needed_soon() { return 0; }

  /// A pause that leaves almost nothing does not count as a success, or the program would crawl on
  /// from one to the next.
  Range try_allocate_after_pause(MemoryRequest request) override;

  /// The two halves of `allocate`. The first assists marking if need be, and may come back empty.
  Range assist_and_try(MutatorState& self, MemoryRequest& request);
  Range collect_and_allocate(MutatorState& self, MemoryRequest request);

  /// A thread that owes more than the usual assist for a TLAB gets a smaller one, and comes back
  /// sooner. Returns what it owes for that.
  static double shrink_to_afford(MemoryRequest& request, double owed, double usual);

  const MarkingCycle& cycle() const { return cycle_; }
  bool is_marking_wanted() const { return is_marking_wanted_ || toolkit.sizing.is_trace_due(); }
  std::size_t room_after_cycle() const { return room_after_trace_; }

  Marker marker{toolkit, MarkingCycle::workers_for(toolkit.options)};
  policy::MarkingForecast forecast;

 private:
  enum class Marking : std::uint8_t {
    not_now,
    if_due,  // as the collector says
    soon,    // now, or as soon as the cycle under way has ended
    now,     // unless a cycle is under way
  };

  /// It lasts until its thread has made the young pause, or has found no more need for one.
  class Approach;

  void pause_young(Pause& pause, Marking marking);
  void start_marking(Pause& pause, bool may_be_minor = false);
  void after_cycle(Pause& pause, const MarkingCycle::Result& result);
  void before_full_collection(Pause& pause) final;
  Duration trace_cost(Pause& pause, std::size_t live_bytes) final;
  void fault_in_ahead(MutatorState& self, MemoryRequest request);
  double room_for_cycle();
  void assist_if_behind(MutatorState& self, MemoryRequest& request);
  bool may_cycle_help(Cause cause, std::uint64_t cycles_before);
  void stall(MutatorState& self, Clock::time_point deadline = Clock::time_point::max());
  void run_to_end_of(MutatorState& self, std::uint64_t wanted);

  bool is_marking_wanted_ = false;  // a major cycle; under the Coordinator
  std::atomic<unsigned> threads_approaching_ = 0;

  // These change only in pauses.
  MemoryRequest last_failed_;
  std::size_t reused_ = 0;  // of what the last cycle freed, before it ended
  double room_at_start_ = 0;
  double expected_live_ = 0;
  double snapshot_bytes_ = 0;

  MarkingCycle cycle_{toolkit, marker, [this](CycleSteps& steps) { run_cycle(steps); },
                      std::bind_front(&MostlyConcurrent::after_cycle, this)};
};

}  // namespace tessera::internals
