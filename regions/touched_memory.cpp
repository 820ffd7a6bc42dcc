#include <algorithm>

#include <tessera/regions/mapping.hpp>
#include <tessera/regions/touched_memory.hpp>

namespace tessera {

TouchedMemory::TouchedMemory(const RegionGeometry& geometry, Range reserved)
    : geometry_{geometry},
      reserved_{reserved},
      chunk_size_{std::max(geometry.region_size(), kHugePage)},
      is_touched_(divide_up(geometry.range().size(), chunk_size_)) {}

Range TouchedMemory::bounds(std::size_t chunk) const {
  const Address begin = geometry_.range().begin + chunk * chunk_size_;
  return {begin, std::min(begin + chunk_size_, geometry_.range().end)};
}

void TouchedMemory::touch(RegionIndex region) {
  const std::size_t chunk = chunk_of(region);
  if (!is_touched(chunk) && !is_touched_[chunk].exchange(true, std::memory_order_relaxed))
    touched_.fetch_add(1, std::memory_order_relaxed);
}

void TouchedMemory::discard(std::size_t chunk) {
  const Range range = bounds(chunk);
  discard_pages({pointer_to(range.begin), range.size()});
  for (const std::span table : side_tables_) {
    const std::size_t scale = reserved_.size() / table.size();
    discard_pages(table.subspan((range.begin - reserved_.begin) / scale, range.size() / scale));
  }
  is_touched_[chunk].store(false, std::memory_order_relaxed);
  touched_.fetch_sub(1, std::memory_order_relaxed);
}

}  // namespace tessera
