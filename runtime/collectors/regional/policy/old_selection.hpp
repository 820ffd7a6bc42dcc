#pragma once

#include <cstddef>
#include <vector>

namespace tessera::policy {

struct OldRegion {
  std::size_t index = 0;
  std::size_t live_bytes = 0;
  std::size_t repeats = 0;  // references into it beyond the first to each object
};

/// Old regions that are evacuated in the same pause, and so share one remembered set.
struct Batch {
  std::vector<std::size_t> regions;
  std::size_t live_bytes = 0;
};

struct OldSituation {
  double region_size = 0;
  double cycle_seconds = 0;     // what it cost to find the garbage
  double freed_bytes = 0;       // in regions with nothing alive
  double seconds_per_byte = 0;  // of evacuation
  double batch_bytes = 0;       // the live bytes to aim for in a batch
  double bytes_per_repeat = 0;  // the live bytes that cost as much to move as a slot does to update
};

/// Chooses the regions to compact, emptiest first. A region is worth it while it frees memory more
/// cheaply than the cycle as a whole does: otherwise the time is better spent on the next cycle.
/// A region with so popular an object that its slots alone would overrun a pause is left alone.
std::vector<Batch> choose_old_regions(std::vector<OldRegion> regions,
                                      const OldSituation& situation);

}  // namespace tessera::policy
