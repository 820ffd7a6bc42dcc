#pragma once

#include <optional>
#include <span>

#include <tessera/regions/free_regions.hpp>
#include <tessera/regions/identity_table.hpp>
#include <tessera/regions/mapping.hpp>
#include <tessera/regions/region.hpp>
#include <tessera/regions/reservation.hpp>

namespace tessera {

struct HeapMemoryOptions {
  std::size_t size = 0;
  std::size_t region_size = 0;
  bool pretouch = false;
  bool scribble = false;  // overwrite freed regions, so that a stale reference shows at once
  Numa numa = Numa::local;
  Topology* topology = nullptr;  // null for this machine's
};

/// Owns a heap's memory and knows what each region is used for. Any threads may take, free and
/// promote different regions at once.
/// Single regions come from the low end and humongous objects from the high end, which keeps long
/// free runs in the middle.
class RegionTable {
 public:
  explicit RegionTable(const HeapMemoryOptions& options);

  const RegionGeometry& geometry() const { return geometry_; }
  const Placement& placement() const { return placement_; }

  /// How a side table of the whole heap gets its pages.
  Backing table_backing() const;

  IdentityTable& identities() { return identities_; }
  Range reserved() const { return reservation_.range(); }
  Region& operator[](RegionIndex index) { return regions_[index]; }
  const Region& operator[](RegionIndex index) const { return regions_[index]; }
  const Region& of(Address address) const { return regions_.of(address); }

  enum class Where : std::uint8_t { near, lowest };

  /// Both fail rather than leave fewer than `keep_free` regions free.
  std::optional<RegionIndex> take(RegionKind kind, std::size_t keep_free,
                                  Where where = Where::near);
  Range take_humongous(std::size_t object_size, std::size_t keep_free);

  /// Frees one region, or all of the humongous object that starts in it.
  void release(RegionIndex index);

  /// Makes a region old where it stands.
  void promote(RegionIndex index);

  /// Replaces the whole table after a compaction. Any regions past `used` become free.
  void reset(std::span<const Region> used);

  /// Whether the region is in use and is not the continuation of a humongous object.
  bool starts_objects(RegionIndex index) const {
    return regions_[index].objects.begin == geometry_.first_object(index);
  }

  /// Every region for which starts_objects holds.
  std::vector<RegionIndex> in_use() const;

  std::size_t count(RegionKind kind) const {
    if (kind == RegionKind::free) return free_.count();
    return used_[static_cast<std::size_t>(kind)].load(std::memory_order_relaxed);
  }
  RegionCounts counts() const;
  std::size_t longest_free_run() const { return free_.longest_run(); }

 private:
  /// The regions must all be of one kind.
  void assign(RegionIndex first, std::size_t count, const Region& region);

  Reservation reservation_;
  RegionGeometry geometry_;
  Placement placement_;
  Commitment memory_;
  bool is_pretouched_;
  bool scribble_;
  IdentityTable identities_{geometry_};
  PerRegion<Region> regions_{geometry_};
  FreeRegions free_{geometry_.count(), placement_};
  alignas(kCacheLine) std::array<std::atomic<std::size_t>, kRegionKindNames.size()> used_{};
};

}  // namespace tessera
