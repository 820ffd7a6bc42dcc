#include <algorithm>
#include <utility>

#include <tessera/runtime/collectors/regional/policy/old_selection.hpp>

namespace tessera::policy {
namespace {

constexpr double kNeverAbove = 0.9;
constexpr double kAlwaysBelow = 0.25;

}  // namespace

std::vector<Batch> choose_old_regions(std::vector<OldRegion> regions,
                                      const OldSituation& situation) {
  std::ranges::sort(regions, {},
                    [](const OldRegion& r) { return std::pair{r.live_bytes, r.index}; });
  double freed = situation.freed_bytes;
  double seconds = situation.cycle_seconds;
  std::vector<Batch> batches;
  for (const OldRegion& region : regions) {
    const auto live = static_cast<double>(region.live_bytes);
    const double gain = situation.region_size - live;
    const double cost = live * situation.seconds_per_byte;
    const double share = live / situation.region_size;
    if (share > kNeverAbove || (share > kAlwaysBelow && gain * seconds < freed * cost)) break;
    freed += gain;
    seconds += cost;

    if (batches.empty() ||
        static_cast<double>(batches.back().live_bytes) + live > situation.batch_bytes) {
      batches.emplace_back();
    }
    batches.back().regions.push_back(region.index);
    batches.back().live_bytes += region.live_bytes;
  }
  return batches;
}

}  // namespace tessera::policy
