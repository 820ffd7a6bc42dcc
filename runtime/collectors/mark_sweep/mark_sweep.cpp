// The mark-sweep collector. No object ever moves. When an allocation finds no hole, all workers
// mark what is alive, and then sweep: each gap between two marked objects joins the free list for
// its size, and a region with no mark is freed whole. A thread bumps its pointer through one hole
// at a time. It needs no reserve and no barrier, and pays with fragmentation: free memory in pieces
// too small for the object that is wanted.

#include <tessera/runtime/collectors/toolkit/collector_kind.hpp>
#include <tessera/runtime/collectors/toolkit/marker.hpp>
#include <tessera/runtime/collectors/toolkit/non_moving.hpp>

namespace tessera::internals {
namespace {

class MarkSweep final : public NonMoving<StopTheWorld> {
 public:
  explicit MarkSweep(Toolkit& tools) : NonMoving{tools} {}

 private:
  Survivors collect_all(const Team& team, const FullCollection& how) override {
    marker_.mark_whole_heap(team, how.soft_cutoff);
    sweep(team, {toolkit.marks, [&](RegionIndex i) { return marker_.live_bytes(i); }});
    marker_.clear(team);
    return marker_.survivors();
  }

  Marker marker_{toolkit};
};

}  // namespace

CollectorKind mark_sweep_kind() {
  return {"mark-sweep", "marks, then reuses the holes between objects; moves nothing",
          create_collector<MarkSweep>,
          [](HeapOptions&) {
            return Properties{.never_moves = true, .compacts = false, .sweeps = true};
          },
          shaping_options_but({})};
}

}  // namespace tessera::internals
