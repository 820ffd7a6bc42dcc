#include <tessera/runtime/collectors/toolkit/remembered_rule.hpp>

namespace tessera {

std::string_view RememberedRule::operator()(Edge edge) const {
  const auto [holder, slot, target] = edge;
  if (target != 0 && regions_.islands().contains(target)) return "";
  const bool has_young_target = target != 0 && regions_.of(target).is_young();
  if (target != 0 && has_young_target != (generations_.ranks().of(target) == Rank::young))
    return "the rank of its target's region is wrong";
  if (holder == 0 || regions_.islands().contains(holder)) return "";
  const bool is_armed = LogBits::is_armed(slot_at(slot));
  if (regions_.of(slot).is_young()) return is_armed ? "it is young, and armed" : "";
  if (regions_.of(slot).kind == RegionKind::old &&
      generations_.contents_of(regions_.geometry().index_of(slot)) == Generations::Contents::leaves)
    return "it lies in a region for objects with no references";
  if (!is_armed) return is_logged(slot) ? "" : "it is old, and neither armed nor logged";
  if (has_young_target && !is_logged(slot))
    return "its target is young, but it is not in the store log (was a barrier left out?)";
  if (target != 0 && target != holder && regions_.of(target).kind == RegionKind::humongous &&
      !generations_.remembered().referrers(target).contains(slot) && !is_logged(slot)) {
    return "it is not among the referrers of its humongous target";
  }
  return "";
}

}  // namespace tessera
