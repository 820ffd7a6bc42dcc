#include <algorithm>
#include <unordered_set>

#include <tessera/regions/errors.hpp>
#include <tessera/runtime/collectors/policy/batching.hpp>

namespace tessera::policy {

std::vector<Batch> choose_batches(OldSelection& selection, std::vector<OldRegion> regions,
                                  const OldSituation& situation, BatchSize size) {
  constexpr double kMostBatchesOfRepeats = 2;
  const auto repeats_of = [&](const OldRegion& region) {
    return static_cast<double>(region.repeats) * size.bytes_per_repeat;
  };
  std::erase_if(regions, [&](const OldRegion& region) {
    // A slot takes four bytes, so with fewer than this they may all lie in the region itself.
    const bool is_popular = region.repeats > region.live_bytes / 4;
    return is_popular && repeats_of(region) > size.live_bytes * kMostBatchesOfRepeats;
  });
  std::ranges::sort(regions, {},
                    [](const OldRegion& r) { return std::pair{r.live_bytes, r.index}; });
  std::unordered_set<std::size_t> offered;
  for (const OldRegion& region : regions) offered.insert(region.index);

  std::vector<Batch> batches;
  double batch_bytes = 0;
  for (const OldRegion& region : selection.choose(std::move(regions), situation)) {
    if (offered.erase(region.index) == 0)
      fail("the old-selection policy chose a region twice, or one that was no candidate");
    const double bytes = static_cast<double>(region.live_bytes) + repeats_of(region);
    if (batches.empty() || batch_bytes + bytes > size.live_bytes) {
      batches.emplace_back();
      batch_bytes = 0;
    }
    batch_bytes += bytes;
    batches.back().regions.push_back(region.index);
    batches.back().live_bytes += region.live_bytes;
  }
  return batches;
}

}  // namespace tessera::policy
