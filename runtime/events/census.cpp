#include <tessera/runtime/events/census.hpp>

namespace tessera::internals {

Census take_census(const RegionTable& regions, const HoleSpace* holes) {
  constexpr std::size_t kMostMapped = 4096;
  const RegionGeometry& geometry = regions.geometry();
  Census census{.at = Clock::now(), .stride = divide_up(regions.capacity(), kMostMapped)};
  std::size_t free_left = regions.count(RegionKind::free);  // the rest lie beyond the capacity
  std::size_t seen = 0;
  for (RegionIndex i = 0; i < geometry.count(); ++i) {
    const Region& region = regions[i];
    if (region.kind == RegionKind::free) {
      if (free_left == 0) continue;
      --free_left;
    }
    const Range bounds = geometry.bounds(i);
    const std::size_t used =
        std::clamp(region.objects.end, bounds.begin, bounds.end) - bounds.begin;
    if (region.kind != RegionKind::free && region.kind != RegionKind::eden)
      census.tail_waste_bytes += bounds.size() - used;
    if (seen++ % census.stride != 0) continue;
    census.kinds += name_of(region.kind, kRegionKindNames).front();
    const std::size_t filled = less_by(used, holes != nullptr ? holes->hole_bytes_in(i) : 0);
    census.fill += static_cast<char>('0' + std::min<std::size_t>(filled * 10 / bounds.size(), 9));
  }
  return census;
}

}  // namespace tessera::internals
