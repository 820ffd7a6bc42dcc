// The mark-sweep collector. No object ever moves. When an allocation finds no hole, all workers
// mark what is alive, and then sweep: each gap between two marked objects joins the free list for
// its size, and a region with no mark is freed whole. A thread bumps its pointer through one hole
// at a time. It needs no reserve and no barrier, and pays with fragmentation: free memory in pieces
// too small for the object that is wanted.

#include <tessera/runtime/collectors/mark_sweep/mark_sweep.hpp>
#include <tessera/runtime/collectors/toolkit/marker.hpp>
#include <tessera/runtime/collectors/toolkit/sweep.hpp>

namespace tessera {
namespace {

class MarkSweep final : public StopTheWorld {
 public:
  explicit MarkSweep(Toolkit& tools) : StopTheWorld{tools} {}

 private:
  Survivors collect_all(const Team& team, const FullCollection& how) override {
    marker_.mark_whole_heap(team, how.soft_cutoff);

    const SweepSource marked{toolkit.marks, [&](RegionIndex i) { return marker_.live_bytes(i); }};
    sweeper_.free_dead_humongous(marked);
    sweeper_.sweep(team, marked);
    sweeper_.report(team.pause().record().figures);
    marker_.clear(team);
    return marker_.survivors();
  }

  Range try_allocate(MemoryRequest request) override {
    return take_from(space_, request, sweeper_.reserve_against(request));
  }
  void on_failure(MemoryRequest request) override { sweeper_.note_failure(request); }
  void give_back(Range unused) override { space_.give_back(unused); }
  std::size_t room(MemoryRequest request) override { return sweeper_.room(request); }
  std::string shortage_note() override { return sweeper_.shortage_note(); }

  HoleSpace space_{regions};
  Sweeper sweeper_{toolkit, space_};
  Marker marker_{toolkit};
};

}  // namespace

CollectorKind mark_sweep_kind() {
  return {"mark-sweep", "marks, then reuses the holes between objects; moves nothing",
          create_collector<MarkSweep>, [](HeapOptions&) {
            return Properties{.never_moves = true, .compacts = false, .sweeps = true};
          }};
}

}  // namespace tessera
