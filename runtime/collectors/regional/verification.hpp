#pragma once

#include <tessera/runtime/collectors/regional/batched_generations.hpp>
#include <tessera/runtime/collectors/toolkit/marker.hpp>

namespace tessera::regional {

/// Checks the heap, the log bits and the remembered sets. Those of the batches are checked only if
/// they are complete.
void verify_remembered(Toolkit& toolkit, BatchedGenerations& generations, Pause& pause,
                       bool batches_are_complete);

/// Once references are cleared, everything reachable in the snapshot's regions must be marked.
void verify_marks(Toolkit& toolkit, const Marker& marker, Pause& pause);

}  // namespace tessera::regional
