#pragma once

#include <tessera/runtime/collectors/policy/old_selection.hpp>

namespace tessera::policy {

/// Old regions that are evacuated in the same pause, and so share one remembered set.
struct Batch {
  std::vector<std::size_t> regions;
  std::size_t live_bytes = 0;
};

struct BatchSize {
  double live_bytes = 0;        // to aim for
  double bytes_per_repeat = 0;  // the live bytes that cost as much to move as a slot does to update
};

/// Has the policy choose among the regions, and cuts its choice into batches. A region with so
/// popular an object that its slots alone would overrun a pause is no candidate.
std::vector<Batch> choose_batches(OldSelection& selection, std::vector<OldRegion> regions,
                                  const OldSituation& situation, BatchSize size);

}  // namespace tessera::policy
