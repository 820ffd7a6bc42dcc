#pragma once

// The steps of a young or mixed pause.

#include <tessera/runtime/collectors/regional/generations.hpp>
#include <tessera/runtime/collectors/toolkit/evacuation.hpp>
#include <tessera/runtime/collectors/toolkit/marker.hpp>

namespace tessera::regional {

/// Makes every young region old where it stands, with no trace: its dead objects wait for the next
/// marking. They are safe to walk, since all were reachable at some time after the last pause.
/// Returns how long it took.
Duration promote_in_place(Toolkit& toolkit, Generations& generations, const Team& team);

struct EvacuationPlan {
  std::size_t batches = 0;  // of waiting old regions
  unsigned tenuring_age = 0;
  std::size_t survivor_bytes = 0;
};

/// Evacuates the young generation and some batches, from the roots and the remembered slots. It
/// arms every logged slot again, and keeps the remembered sets up.
EvacuationTotals evacuate(Toolkit& toolkit, Generations& generations, const Team& team,
                          const EvacuationPlan& plan);

/// After `evacuate`: frees the humongous objects that nothing refers to, except those that
/// `may_be_read` by a concurrent phase.
void free_dead_humongous(Toolkit& toolkit, Generations& generations, Marker& marker, Pause& pause,
                         const std::function<bool(RegionIndex)>& may_be_read);

}  // namespace tessera::regional
