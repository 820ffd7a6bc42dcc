#pragma once

#include <tessera/runtime/collectors/toolkit/generations.hpp>
#include <tessera/runtime/collectors/toolkit/verification/verifier.hpp>

namespace tessera::internals {

/// The verifier's rule for a heap with Generations: the log bits are right, and every old slot that
/// refers to a young or humongous object is remembered.
class RememberedRule {
 public:
  RememberedRule(const RegionTable& regions, WriteBarrier& barrier, Generations& generations)
      : regions_{regions}, barrier_{barrier}, generations_{generations}, logged_{barrier.slots()} {}

  std::string_view operator()(Edge edge) const {
    const auto [holder, slot, target] = edge;
    if (target != 0 && regions_.islands().contains(target)) return "";
    const bool has_young_target = target != 0 && regions_.of(target).is_young();
    if (target != 0 &&
        has_young_target != (generations_.states().ranks().of(target) == Rank::young))
      return "the rank of its target's region is wrong";
    if (holder == 0 || regions_.islands().contains(holder)) return "";
    const bool is_unlogged = LogBits::is_unlogged(slot_at(slot));
    if (regions_.of(slot).is_young()) return is_unlogged ? "it is young, and unlogged" : "";
    if (regions_.of(slot).kind == RegionKind::old &&
        generations_.states().contents_of(regions_.geometry().index_of(slot)) ==
            RegionStates::Contents::leaves)
      return "it lies in a region for objects with no references";
    if (!is_unlogged)
      return is_remembered(slot) ? "" : "it is old, and neither unlogged nor in the log";
    if (has_young_target && !is_remembered(slot))
      return "its target is young, but it is not in the slot log (was a barrier left out?)";
    if (target != 0 && target != holder && regions_.of(target).kind == RegionKind::humongous &&
        !generations_.remembered().referrers(target).contains(slot) && !is_remembered(slot)) {
      return "it is not among the referrers of its humongous target";
    }
    return "";
  }

  /// Whether the next young pause will look at it.
  bool is_remembered(Address slot) const {
    return logged_.contains(slot) || barrier_.has_noted(slot);
  }

 private:
  const RegionTable& regions_;
  const WriteBarrier& barrier_;
  Generations& generations_;
  SlotSet logged_;
};

}  // namespace tessera::internals
