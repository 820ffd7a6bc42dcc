#include <tessera/regions/object.hpp>
#include <tessera/runtime/collectors/toolkit/kept_regions.hpp>

namespace tessera {

void KeptRegions::repair(const Team& team, Toolkit& toolkit) const {
  const std::vector<RegionIndex> regions{regions_.begin(), regions_.end()};
  team.for_each("repair_kept", regions.size(), [&](unsigned /*worker*/, std::size_t i) {
    const Range bounds = toolkit.geometry.bounds(regions[i]);
    Range& objects = toolkit.regions[regions[i]].objects;
    Address end = objects.begin;
    toolkit.marks.for_each_marked(bounds, [&](Address object) {
      fill_gap({end, object});
      header_at(object) = header_at(object).unkept();
      end = object + size_of(object);
    });
    objects.end = end;
    toolkit.marks.clear(bounds);
  });
}

}  // namespace tessera
