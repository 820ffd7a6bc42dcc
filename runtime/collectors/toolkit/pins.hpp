#pragma once

// How the collectors that move objects treat the pinned ones. regions/islands.hpp has the idea.

#include <tessera/runtime/collectors/toolkit/toolkit.hpp>

namespace tessera {

/// In a pause, and before anything is forwarded: those in the regions for which `is_wanted` holds.
ObjectsByRegion pinned_objects(Toolkit& toolkit, const std::function<bool(RegionIndex)>& is_wanted);

/// Whether a region that holds only these objects is worth using again.
bool suit_as_islands(std::span<const Range> objects, const RegionGeometry& geometry);

/// The vacant regions in which some islands have lost their pins, those with most of them first.
std::vector<RegionIndex> vacant_with_unpinned_islands(Toolkit& toolkit);

/// The objects that one evacuation must leave where they are.
class Unmovable {
 public:
  /// Makes islands of the pinned objects in the collected regions, if it `may_add_islands` and
  /// they suit. Every island there gets the "kept" flag, so that no worker copies or scans it.
  Unmovable(Toolkit& toolkit, std::span<const RegionIndex> collected,
            const std::function<bool(RegionIndex)>& is_collected, bool may_add_islands);

  /// The other pinned objects, which the evacuation must treat as it does a failed copy.
  const std::vector<Address>& others() const { return others_; }

  /// The regions that have those, or islands that no longer suit. They cannot become vacant.
  const std::vector<RegionIndex>& blocked_regions() const { return blocked_; }
  std::size_t island_bytes() const { return island_bytes_; }

  /// Clears the flags again, or in a region that `is_kept`, marks the islands for its repair.
  void finish(const std::function<bool(RegionIndex)>& is_kept) const;

 private:
  void add_islands(RegionIndex region, std::span<const Range> pinned, bool may_add);

  Toolkit& toolkit_;
  Islands& islands_;
  std::vector<RegionIndex> with_islands_;
  std::vector<RegionIndex> blocked_;
  std::vector<Address> others_;
  std::size_t island_bytes_ = 0;
};

}  // namespace tessera
