#pragma once

#include <tessera/regions/region.hpp>

namespace tessera::internals {

/// Where a survivor comes from. The first half of Eden is counted apart, because its survival says
/// what a larger Eden would cost.
enum class Origin : std::uint8_t { early_eden, young, old, outside };

/// The regions that one evacuation is to empty.
class CollectionSet {
 public:
  explicit CollectionSet(const RegionGeometry& geometry) : origins_{geometry, Origin::outside} {}

  void add(RegionIndex region, Origin origin = Origin::old) {
    regions_.push_back(region);
    origins_[region] = origin;
  }

  void clear() {
    for (const RegionIndex region : regions_) origins_[region] = Origin::outside;
    regions_.clear();
  }

  std::span<const RegionIndex> regions() const { return regions_; }
  bool has_region(RegionIndex region) const { return origins_[region] != Origin::outside; }
  bool holds(Address address) const { return origins_.of(address) != Origin::outside; }
  RegionView<const Origin> origins() const { return origins_.view(); }

 private:
  std::vector<RegionIndex> regions_;
  PerRegion<Origin> origins_;
};

}  // namespace tessera::internals
