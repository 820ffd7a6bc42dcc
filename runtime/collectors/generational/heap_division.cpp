#include <tessera/runtime/collectors/generational/heap_division.hpp>

namespace tessera::generational {

void HeapDivision::divide(MemoryRequest waiting) {
  const std::size_t young = affordable_young(waiting);
  is_all_old_ = young < wanted_young() / 4 && holes_.hole_bytes() > young;
  young_bytes_ = is_all_old_ ? 0 : young;
}

policy::YoungSize HeapDivision::young() const {
  const std::size_t bytes = young_bytes_ != 0 ? young_bytes_ : options_.region_size;
  return policy::divide_young(static_cast<double>(bytes), options_);
}

bool HeapDivision::old_has_room_for(std::size_t more_regions) const {
  return regions_.count(RegionKind::old) + regions_.count(RegionKind::humongous) + more_regions <=
         (heap_bytes() - young_bytes_) / options_.region_size;
}

std::size_t HeapDivision::wanted_young() const {
  return options_.young_size != 0 ? options_.young_size : heap_bytes() / 3;
}

// The old space gets a third of the free regions at least, or an eighth if it has as much in holes.
std::size_t HeapDivision::affordable_young(MemoryRequest waiting) const {
  std::size_t free = regions_.count(RegionKind::free);
  const std::size_t awaited = regions_.geometry().regions_for(waiting.needed);
  if (starts_old(waiting) && awaited <= free) free -= awaited;
  const bool has_holes = holes_.hole_bytes() > free * options_.region_size;
  return std::min(wanted_young(),
                  (free - divide_up(free, has_holes ? 8 : 3)) * options_.region_size);
}

}  // namespace tessera::generational
