#pragma once

#include <tessera/runtime/collectors/toolkit/marker.hpp>

namespace tessera::internals {

/// Hears of each slot that refers to a humongous object, with both at their new addresses.
using HumongousEdge = std::function<void(Address slot, Address target)>;

/// Marks the whole heap, and slides what is alive to its low end, in address order. It needs no
/// free region. Pinned objects stay, and the others slide round them. A humongous object moves
/// only over pages that are touched already, unless the allocation that the pause awaits needs its
/// place. Afterwards every region in use is old or humongous, and all marks are clear. No space may
/// hold a region when it starts.
Survivors mark_and_compact(Toolkit& toolkit, const Team& team, Marker& marker,
                           std::uint64_t soft_cutoff, const HumongousEdge& on_humongous_edge = {});

}  // namespace tessera::internals
