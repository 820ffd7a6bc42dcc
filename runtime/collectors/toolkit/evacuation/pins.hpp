#pragma once

// How the collectors that move objects treat the pinned ones. regions/islands.hpp has the idea.

#include <functional>

#include <tessera/regions/mark_bitmap.hpp>
#include <tessera/regions/region_table.hpp>
#include <tessera/runtime/collectors/toolkit/evacuation/collection_set.hpp>
#include <tessera/runtime/roots/global_table.hpp>

namespace tessera::internals {

/// In a pause, and before anything is forwarded: the pinned objects in the regions for which
/// `is_wanted` holds.
ObjectsByRegion pinned_objects(const GlobalTable& globals, const RegionGeometry& geometry,
                               const std::function<bool(RegionIndex)>& is_wanted);

/// Whether a region that holds only these objects is worth using again.
bool suit_as_islands(std::span<const Range> objects, const RegionGeometry& geometry);

/// The vacant regions in which some islands have lost their pins, those with most of them first.
std::vector<RegionIndex> vacant_with_unpinned_islands(const RegionTable& regions,
                                                      const GlobalTable& globals);

/// The objects that one evacuation must leave where they are.
class Unmovable {
 public:
  /// Makes islands of the pinned objects in the collection set, if it `may_add_islands` and
  /// they suit. Every island there is self-forwarded, so that no worker copies or scans it.
  Unmovable(RegionTable& regions, const GlobalTable& globals, const CollectionSet& collection_set,
            bool may_add_islands);

  /// The other pinned objects, which the evacuation must treat as it does a failed copy.
  const std::vector<Address>& others() const { return others_; }

  /// The regions that have those, or islands that no longer suit. They cannot become vacant.
  const std::vector<RegionIndex>& regions_to_retain() const { return to_retain_; }
  std::size_t island_bytes() const { return island_bytes_; }

  /// Restores the islands' headers, or in a region that `is_retained`, marks the islands for its
  /// repair.
  void finish(const std::function<bool(RegionIndex)>& is_retained,
              const MarkBitmap& self_forwarded) const;

 private:
  void add_islands(RegionIndex region, std::span<const Range> pinned, bool may_add);

  const RegionGeometry geometry_;
  Islands& islands_;
  std::vector<RegionIndex> with_islands_;
  std::vector<RegionIndex> to_retain_;
  std::vector<Address> others_;
  std::size_t island_bytes_ = 0;
};

}  // namespace tessera::internals
