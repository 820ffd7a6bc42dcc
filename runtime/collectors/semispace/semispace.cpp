// The semispace collector. The program may fill half of the heap. Then all workers copy what is
// alive into the other half, and the first is free. A half is a set of regions, not one range.
// Humongous objects are not copied and need no second half. They slide together only when a new
// one finds no run of free regions.

#include <tessera/regions/bump_space.hpp>
#include <tessera/runtime/collectors/toolkit/collector_kind.hpp>
#include <tessera/runtime/collectors/toolkit/compaction.hpp>
#include <tessera/runtime/collectors/toolkit/evacuation.hpp>
#include <tessera/runtime/collectors/toolkit/stop_the_world.hpp>

namespace tessera::internals {
namespace {

class Semispace final : public StopTheWorld {
 public:
  explicit Semispace(Toolkit& tools) : StopTheWorld{tools} {}

 private:
  Survivors collect_all(const Team& team, const FullCollection& how) override {
    space_.take_regions();
    if (how.is_last_chance) return mark_and_compact(toolkit, team, marker_, how.soft_cutoff);
    if (toolkit.references.unloadable_classes() != 0) {  // only marking can tell which are dead
      marker_.mark_whole_heap(team, how.soft_cutoff);
      marker_.clear(team);
    }

    for (const RegionIndex region : regions.in_use()) from_space_.add(region, Origin::young);
    Evacuation evacuation{toolkit, team, from_space_, {space_, space_}, how.soft_cutoff};
    evacuation.run(team.pause().roots());
    return {evacuation.finish().live_bytes(), toolkit.pause_discovery.oldest_soft_kept()};
  }

  Range try_allocate(MemoryRequest request) override {
    const bool needs_twin = !toolkit.geometry.is_humongous(request.needed);
    return take_from(space_, request, reserve() + (needs_twin ? 1 : 0));
  }

  void give_back(Range unused) override { space_.give_back(unused); }

  /// The regions that copying may need: one for each that holds small objects.
  std::size_t reserve() const {
    return regions.count(RegionKind::eden) + regions.count(RegionKind::old);
  }

  std::size_t room(MemoryRequest /*request*/) override {
    return less_by(regions.count(RegionKind::free), reserve()) * toolkit.geometry.region_size();
  }

  std::size_t footprint(std::size_t live_bytes) override { return 2 * live_bytes; }
  std::string shortage_note() override { return " (semispace keeps half for copying)"; }

  BumpSpace space_{regions, RegionKind::eden};
  CollectionSet from_space_{toolkit.geometry};
  Marker marker_{toolkit};
};

}  // namespace

CollectorKind semispace_kind() {
  return {"semispace", "copies everything alive from one half of the heap to the other",
          create_collector<Semispace>,
          [](HeapOptions&) { return Properties{.copies = true, .heap_factor = 2}; },
          shaping_options_but({})};
}

}  // namespace tessera::internals
