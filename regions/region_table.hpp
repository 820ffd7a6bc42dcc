#pragma once

#include <optional>
#include <span>

#include <tessera/regions/free_regions.hpp>
#include <tessera/regions/identity_table.hpp>
#include <tessera/regions/mapping.hpp>
#include <tessera/regions/region.hpp>
#include <tessera/regions/reservation.hpp>
#include <tessera/regions/touched_memory.hpp>

namespace tessera {

struct HeapMemoryOptions {
  std::size_t size = 0;
  std::size_t initial_size = 0;  // zero for all of it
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
  static constexpr std::size_t kFewestRegions = 8;

  explicit RegionTable(const HeapMemoryOptions& options);

  const RegionGeometry& geometry() const { return geometry_; }
  const Placement& placement() const { return placement_; }

  /// How a side table of all that is `reserved` gets its pages, and loses those of free memory.
  Backing table_backing();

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
    if (kind == RegionKind::free) {
      const std::size_t free = free_.count();
      return free - std::min(free, withheld());
    }
    return used_[static_cast<std::size_t>(kind)].load(std::memory_order_relaxed);
  }
  RegionCounts counts() const;
  std::size_t used() const { return geometry_.count() - free_.count(); }
  std::size_t longest_free_run() const {
    return std::min(free_.longest_run(), count(RegionKind::free));
  }

  /// The heap's present size. It says how many regions may be in use, and not which. The others do
  /// not count as free. It changes only in pauses.
  std::size_t capacity() const { return geometry_.count() - withheld(); }
  void set_capacity(std::size_t regions);

  /// For a scope in a pause, regions may be taken beyond the capacity: growing beats a failed copy.
  class Overdraft {
   public:
    explicit Overdraft(RegionTable& table) : table_{table} { table_.is_overdrawn_ = true; }
    ~Overdraft() { table_.is_overdrawn_ = false; }
    Overdraft(const Overdraft&) = delete;
    Overdraft& operator=(const Overdraft&) = delete;

   private:
    RegionTable& table_;
  };

  /// Giving pages back: see TouchedMemory. No pause may begin during a discard.
  std::size_t touched_bytes() const { return touched_.bytes(); }
  /// If not, its part of each side table is zero, and is best left untouched too.
  bool is_touched(RegionIndex region) const {
    return touched_.is_touched(touched_.chunk_of(region));
  }
  std::size_t chunks() const { return touched_.chunks(); }
  void discard_if_free(std::size_t chunk);

 private:
  std::size_t withheld() const { return withheld_.load(std::memory_order_relaxed); }
  /// The regions must all be of one kind.
  void assign(RegionIndex first, std::size_t count, const Region& region);

  Reservation reservation_;
  RegionGeometry geometry_;
  Placement placement_;
  Commitment memory_;
  bool is_pretouched_;
  bool scribble_;
  bool is_overdrawn_ = false;
  std::atomic<std::size_t> withheld_ = 0;
  TouchedMemory touched_{geometry_, reservation_.range()};
  IdentityTable identities_{geometry_};
  PerRegion<Region> regions_{geometry_};
  FreeRegions free_{geometry_.count(), placement_};
  alignas(kCacheLine) std::array<std::atomic<std::size_t>, kRegionKindNames.size()> used_{};
};

}  // namespace tessera
