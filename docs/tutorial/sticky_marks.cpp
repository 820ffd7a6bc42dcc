// The sticky-mark-bit collector, which is generational although it moves nothing. Marks stay set
// after a collection, so a marked object is old. A young pause marks what the roots and the logged
// slots lead to, and sweeps. To find the dead among the old, a cycle clears the marks, and sets
// them again beside the program.

#include <tessera/runtime/collectors/toolkit/collector_kind.hpp>
#include <tessera/runtime/collectors/toolkit/mostly_concurrent.hpp>
#include <tessera/runtime/collectors/toolkit/non_moving.hpp>

namespace sticky_marks {

using namespace tessera;

class StickyMarks final : public NonMoving<MostlyConcurrent> {
 public:
  explicit StickyMarks(Toolkit& tools) : NonMoving{tools} {}

 private:
  // There is one bitmap of marks, and while a cycle is tracing it cannot say what is old.
  void collect_young(Pause& pause) override {
    if (!cycle().is_tracing()) mark_young_and_sweep(toolkit.team(pause));
  }

  void mark_young_and_sweep(const Team& team) {
    marker.mark_more(team, toolkit.barrier.slots().take_all());
    sweep_unmarked(team);
  }

  // Everything that is left is old, so the log has nothing more to tell. A slot that stayed in it
  // could outlive its object, and bring that object's targets back from the dead.
  void sweep_unmarked(const Team& team) {
    sweep_and_make_old(team, {toolkit.marks, [&](RegionIndex i) { return marker.live_bytes(i); }});
    team.pause().flush_log();
    toolkit.barrier.discard_pending();
  }

  bool wants_marking() override { return room({}) < room_after_cycle() / 2; }

  // A new object in a hole would look like part of the snapshot, so no hole is used until the
  // sweep.
  void prepare_snapshot(const Team& team) override {
    marker.clear(team);
    space.forget_holes();
  }

  // The cycle marks the old objects afresh. Those that were made meanwhile have no marks, so they
  // are young, and an ordinary young collection finishes the work.
  void run_cycle(CycleSteps& steps) override {
    do {
      steps.concurrent_mark();
    } while (!steps.pause_remark());
    steps.concurrent_clear();
    steps.pause_cleanup([&](const Team& team) { mark_young_and_sweep(team); });
    steps.concurrent_unload();
  }

  Survivors collect_all(const Team& team, const FullCollection& how) override {
    marker.clear(team);
    marker.mark_whole_heap(team, how.soft_cutoff);
    sweep_unmarked(team);
    return marker.survivors();
  }
};

Properties configure(HeapOptions& options) {
  return {.never_moves = true,
          .compacts = false,
          .sweeps = true,
          .marks_concurrently = options.concurrent_marking,
          .needs_field_log = true};
}

const Extension<CollectorKind> kCollector{
    {"sticky-marks", "young pauses by sticky mark bits, and concurrent marking; moves nothing",
     create_collector<StickyMarks>, configure}};

}  // namespace sticky_marks
