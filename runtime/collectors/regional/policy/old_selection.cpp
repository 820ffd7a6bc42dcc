#include <algorithm>
#include <utility>

#include <tessera/runtime/collectors/regional/policy/old_selection.hpp>

namespace tessera::policy {
namespace {

constexpr double kNeverAbove = 0.9;
constexpr double kAlwaysBelow = 0.25;
constexpr double kMostBatchesOfRepeats = 2;

}  // namespace

std::vector<Batch> choose_old_regions(std::vector<OldRegion> regions,
                                      const OldSituation& situation) {
  std::ranges::sort(regions, {},
                    [](const OldRegion& r) { return std::pair{r.live_bytes, r.index}; });
  double freed = situation.freed_bytes;
  double seconds = situation.cycle_seconds;
  double batch_bytes = 0;
  std::vector<Batch> batches;
  for (const OldRegion& region : regions) {
    const auto live = static_cast<double>(region.live_bytes);
    const double repeats = static_cast<double>(region.repeats) * situation.bytes_per_repeat;
    // A slot takes four bytes, so with fewer than this they may all lie in the region itself.
    const bool is_popular = region.repeats > region.live_bytes / 4;
    if (is_popular && repeats > situation.batch_bytes * kMostBatchesOfRepeats) continue;
    const double gain = situation.region_size - live;
    const double cost = live * situation.seconds_per_byte;
    const double share = live / situation.region_size;
    if (share > kNeverAbove || (share > kAlwaysBelow && gain * seconds < freed * cost)) break;
    freed += gain;
    seconds += cost;

    if (batches.empty() || batch_bytes + live + repeats > situation.batch_bytes) {
      batches.emplace_back();
      batch_bytes = 0;
    }
    batch_bytes += live + repeats;
    batches.back().regions.push_back(region.index);
    batches.back().live_bytes += region.live_bytes;
  }
  return batches;
}

}  // namespace tessera::policy
