#pragma once

#include <set>

#include <tessera/regions/mark_bitmap.hpp>
#include <tessera/regions/object/object.hpp>
#include <tessera/runtime/collectors/toolkit/workers/team.hpp>

namespace tessera::internals {

/// The regions of a collection set that cannot be freed, because objects in them are
/// self-forwarded.
class RetainedRegions {
 public:
  void add(std::span<const RegionIndex> regions) {
    regions_.insert(regions.begin(), regions.end());
  }
  bool contains(RegionIndex region) const { return regions_.contains(region); }

  /// Restores the objects' headers and clears their bits. Fillers cover what lies between them.
  void repair(const Team& team, RegionTable& table, const MarkBitmap& self_forwarded) const {
    const std::vector<RegionIndex> regions{regions_.begin(), regions_.end()};
    team.for_each("repair_kept", regions.size(), [&](unsigned /*worker*/, std::size_t i) {
      const Range bounds = table.geometry().bounds(regions[i]);
      Range& objects = table[regions[i]].objects;
      Address end = objects.begin;
      self_forwarded.for_each_marked(bounds, [&](Address object) {
        fill_gap({end, object});
        header_at(object) = header_at(object).restored();
        end = object + size_of(object);
      });
      objects.end = end;
      self_forwarded.clear(bounds);
    });
  }

 private:
  std::set<RegionIndex> regions_;
};

}  // namespace tessera::internals
