#pragma once

#include <tessera/runtime/collectors/refcount/counter.hpp>
#include <tessera/runtime/collectors/toolkit/verification/verifier.hpp>

namespace tessera::internals::refcount {

/// Checks the heap, that each slot is unlogged or in the log just if its object has a count, and
/// that each object has a count for every unlogged slot that refers to it.
inline void verify_counts(const RegionTable& regions, WriteBarrier& barrier, Counts& counts,
                          Pause& pause) {
  const SlotSet logged{barrier.slots()};
  const Range heap = regions.geometry().range();
  const Mapping referrers{heap.size() / kAlignment, Mapping::Access::read_write};

  verify_heap(regions, pause, [&](Edge edge) -> std::string_view {
    const auto [holder, slot, target] = edge;
    if (target != 0 && Counts::is_zero(target) == counts.counted().is_marked(target))
      return "its target's count and mark disagree";
    if (holder == 0) return "";
    const bool is_unlogged = LogBits::is_unlogged(slot_at(slot));
    if (Counts::is_zero(holder)) return is_unlogged ? "it is new, and unlogged" : "";
    if (!is_unlogged)
      return logged.contains(slot) ? "" : "it is counted, and neither unlogged nor in the log";
    if (target == 0) return "";

    std::uint8_t& seen = referrers.as<std::uint8_t>()[(target - heap.begin) / kAlignment];
    if (seen < Header::kMaxCount &&
        Counter::is_counted(holder, header_at(holder).layout().role, slot))
      ++seen;
    return header_at(target).count() < std::max<unsigned>(seen, 1)
               ? "its target's count is too low (was a barrier left out?)"
               : "";
  });
}

}  // namespace tessera::internals::refcount
