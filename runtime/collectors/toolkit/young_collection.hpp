#pragma once

// The steps of a young or mixed pause.

#include <tessera/runtime/collectors/toolkit/evacuation/evacuation_deadline.hpp>
#include <tessera/runtime/collectors/toolkit/evacuation/evacuation_totals.hpp>
#include <tessera/runtime/collectors/toolkit/generations.hpp>

namespace tessera::internals {

struct Promotion {
  Space& old;
  unsigned tenuring_age = 0;
  std::size_t survivor_bytes = 0;  // what does not fit in these is promoted at any age
  Space* old_leaves = nullptr;
  std::size_t reserve = 0;  // regions that only old objects may be copied to
};

/// Old regions to evacuate as well, with every slot that points into them from other old ones.
/// The settled roots that do so must have been recalled.
struct OldRegions {
  std::vector<RegionIndex> regions;
  LogBuffers slots;
  std::vector<RegionIndex> unscanned{};  // have just become old, so no set has their slots yet

  /// Humongous arrays of references that the caller is sure to free if nothing refers to them.
  /// The evacuation leaves those that it has not reached, whose slots are stale.
  std::vector<RegionIndex> doubtful_arrays{};
};

/// Evacuates the young generation, from the roots and the remembered slots. It makes every logged
/// slot unlogged again, and keeps the remembered sets up.
EvacuationTotals evacuate_young(Toolkit& toolkit, Generations& generations, const Team& team,
                                const Promotion& promotion);

/// The same, with old regions too. An evacuation that overruns the deadline is undone. The young
/// regions are then old where they stand, and are added to `old.unscanned`. The old regions and
/// their slots are left in `old`, and the slot log is full again, so a second call must follow.
EvacuationTotals evacuate_young(Toolkit& toolkit, Generations& generations, const Team& team,
                                const Promotion& promotion, OldRegions& old,
                                std::optional<EvacuationDeadline::Terms> deadline);

/// After that: frees the humongous objects that nothing refers to (G1's eager reclaim).
/// `may_free(region, has_slots)` may refuse one, for a concurrent phase that has still to read it.
/// Workers call it in parallel.
void free_dead_humongous(Toolkit& toolkit, Generations& generations, const Team& team,
                         const std::function<bool(RegionIndex, bool)>& may_free = {});

}  // namespace tessera::internals
