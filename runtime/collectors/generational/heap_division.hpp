#pragma once

#include <tessera/regions/hole_space.hpp>
#include <tessera/runtime/collectors/policy/young_sizing.hpp>

namespace tessera::internals::generational {

/// How much of the heap each generation may use. The shares are amounts of regions, not ranges of
/// addresses, so the young one can shrink when the live data outgrows the old.
class HeapDivision {
 public:
  HeapDivision(const HeapOptions& options, const RegionTable& regions, HoleSpace& holes)
      : options_{options}, regions_{regions}, holes_{holes} {
    divide({});
  }

  /// With the young generation empty. It leaves the old space room for what is waiting.
  void divide(MemoryRequest waiting) {
    const std::size_t young = affordable_young(waiting);
    is_all_old_ = young < wanted_young() / 4 && holes_.hole_bytes() > young;
    young_bytes_ = is_all_old_ ? 0 : young;
  }

  /// Gives the young generation back what it can of the regions that have been freed since.
  void grow_young() { young_bytes_ = std::max(young_bytes_, affordable_young({})); }

  policy::YoungSize young() const {
    const std::size_t bytes = young_bytes_ != 0 ? young_bytes_ : options_.region_size;
    return policy::divide_young(static_cast<double>(bytes), options_);
  }

  bool old_has_room_for(std::size_t more_regions) const {
    return regions_.count(RegionKind::old) + regions_.count(RegionKind::humongous) + more_regions <=
           (heap_bytes() - young_bytes_) / options_.region_size;
  }

  /// A swept old space has spread over nearly every region, so new objects must use its holes.
  bool is_all_old() const { return is_all_old_; }

  bool starts_old(MemoryRequest request) const {
    return request.starts_old || regions_.geometry().is_humongous(request.needed);
  }

 private:
  std::size_t heap_bytes() const { return regions_.capacity() * options_.region_size; }

  std::size_t wanted_young() const {
    return options_.young_size != 0 ? options_.young_size : heap_bytes() / 3;
  }

  // The old space gets a third of the free regions at least, or an eighth if it has as much in
  // holes.
  std::size_t affordable_young(MemoryRequest waiting) const {
    std::size_t free = regions_.count(RegionKind::free);
    const std::size_t awaited = regions_.geometry().regions_for(waiting.needed);
    if (starts_old(waiting) && awaited <= free) free -= awaited;
    const bool has_holes = holes_.hole_bytes() > free * options_.region_size;
    return std::min(wanted_young(),
                    (free - divide_up(free, has_holes ? 8 : 3)) * options_.region_size);
  }

  const HeapOptions& options_;
  const RegionTable& regions_;
  HoleSpace& holes_;
  std::size_t young_bytes_ = 0;
  bool is_all_old_ = false;
};

}  // namespace tessera::internals::generational
