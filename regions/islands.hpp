#pragma once

// A pinned object cannot leave its region, but the rest of the region can be used again. When a
// collection empties a region of all but its pinned objects, those become *islands*. The region is
// then *vacant*: it counts as free, and the space that takes it allocates in the gaps.
//
// An island has no generation, since its region may go from old to young under it. So nobody
// remembers the references to it or from it. In return every collection leaves it where it is and
// takes its slots for roots, even after its pin has gone. It becomes an ordinary object again when
// an old region has been filled past it, or when the whole heap is collected.

#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include <tessera/regions/region.hpp>

namespace tessera::internals {

/// The extents of objects, in the order of their addresses.
using ObjectsByRegion = std::map<RegionIndex, std::vector<Range>>;

class Islands {
 public:
  explicit Islands(const RegionGeometry& geometry) : geometry_{geometry} {}

  /// The islands change only in pauses, and on one thread.
  const ObjectsByRegion& all() const { return by_region_; }
  void set(RegionIndex region, std::vector<Range> objects);
  std::span<const Range> in(RegionIndex region) const;
  bool contains(Address object) const;

  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& [region, objects] : by_region_) {
      for (const Range object : objects) visit(object.begin);
    }
  }

  /// All the gaps of a region, and the first from `top` on that has `needed` bytes, if any.
  std::vector<Range> gaps(RegionIndex region) const;
  Range next_gap(RegionIndex region, Address top, std::size_t needed) const;

  /// Any threads may call these at once. A region is taken from the low end, as a free one is.
  void add_vacant(RegionIndex region);
  std::optional<RegionIndex> take_vacant_with_room(std::size_t needed);
  bool take_vacant(RegionIndex region);
  std::size_t vacant() const { return vacant_count_.load(std::memory_order_relaxed); }

 private:
  RegionGeometry geometry_;
  ObjectsByRegion by_region_;
  std::mutex mutex_;
  std::map<RegionIndex, std::size_t> longest_gap_of_vacant_;
  std::atomic<std::size_t> vacant_count_ = 0;
};

/// Keeps a region walkable: puts a filler before each of the objects that starts in `stretch`.
/// Returns the end of the last one, or the start of the stretch if there is none.
Address fill_gaps_before(std::span<const Range> objects, Range stretch);

}  // namespace tessera::internals
