#pragma once

#include <set>

#include <tessera/runtime/collectors/toolkit/toolkit.hpp>

namespace tessera {

/// The regions in which an evacuation kept objects in place. Each such object is flagged in its
/// header and marked in the bitmap.
class KeptRegions {
 public:
  void add(std::span<const RegionIndex> regions) {
    regions_.insert(regions.begin(), regions.end());
  }
  bool contains(RegionIndex region) const { return regions_.contains(region); }

  /// Clears the flags and the marks, and covers what lies between the kept objects with fillers.
  void repair(const Team& team, Toolkit& toolkit) const;

 private:
  std::set<RegionIndex> regions_;
};

}  // namespace tessera
