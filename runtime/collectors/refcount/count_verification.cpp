#include <tessera/runtime/collectors/refcount/count_verification.hpp>
#include <tessera/runtime/collectors/toolkit/verifier.hpp>

namespace tessera::refcount {

void verify_counts(Toolkit& toolkit, Counts& counts, Pause& pause) {
  const SlotSet logged{toolkit.world.logs().slots};
  const Range heap = toolkit.geometry.range();
  const Mapping referrers{heap.size() / kAlignment, Mapping::Access::read_write};

  verify_heap(toolkit.regions, pause, [&](Edge edge) -> std::string_view {
    const auto [holder, slot, target] = edge;
    if (target != 0 && Counts::is_zero(target) == counts.counted().is_marked(target))
      return "its target's count and mark disagree";
    if (holder == 0) return "";
    const bool is_armed = LogBits::is_armed(slot_at(slot));
    if (Counts::is_zero(holder)) return is_armed ? "it is new, and armed" : "";
    if (!is_armed)
      return logged.contains(slot) ? "" : "it is counted, and neither armed nor logged";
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

}  // namespace tessera::refcount
