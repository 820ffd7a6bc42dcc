// The mark-compact collector. The program fills the whole heap from its low end. Then all workers
// mark what is alive and slide it down over the garbage, so the objects keep their order and the
// free memory is one run again. It needs no reserve and no barrier, and pays with several passes
// over everything alive at each collection. toolkit/compaction.cpp explains the sliding.

#include <tessera/regions/bump_space.hpp>
#include <tessera/runtime/collectors/toolkit/collector_kind.hpp>
#include <tessera/runtime/collectors/toolkit/compaction.hpp>
#include <tessera/runtime/collectors/toolkit/stop_the_world.hpp>

namespace tessera::internals {
namespace {

class MarkCompact final : public StopTheWorld {
 public:
  explicit MarkCompact(Toolkit& tools) : StopTheWorld{tools} {}

 private:
  Survivors collect_all(const Team& team, const FullCollection& how) override {
    space_.take_regions();
    return mark_and_compact(toolkit, team, marker_, how.soft_cutoff);
  }

  Range try_allocate(MemoryRequest request) override {
    // Or the thread's next objects would lie before the large array that it is making now.
    if (!toolkit.geometry.is_humongous(request.needed))
      toolkit.world.retire_tlab(*running_mutator());
    return take_from(space_, request);
  }

  void give_back(Range unused) override { space_.give_back(unused); }

  BumpSpace space_{regions, RegionKind::eden, {}, BumpSpace::Order::rising};
  Marker marker_{toolkit};
};

}  // namespace

CollectorKind mark_compact_kind() {
  return {"mark-compact", "marks, then slides everything alive together, in order",
          create_collector<MarkCompact>,
          [](HeapOptions&) { return Properties{.keeps_order = true}; }, shaping_options_but({})};
}

}  // namespace tessera::internals
