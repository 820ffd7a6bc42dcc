#pragma once

#include <tessera/runtime/collectors/toolkit/batches/batched_generations.hpp>
#include <tessera/runtime/collectors/toolkit/verification/remembered_rule.hpp>

namespace tessera::internals {

/// Checks the heap, the log bits and the remembered sets. Those of the batches are checked only if
/// they are complete.
inline void verify_remembered(const RegionTable& regions, WriteBarrier& barrier,
                              BatchedGenerations& generations, Pause& pause,
                              bool batches_are_complete, std::vector<Word> into_probation = {}) {
  const RegionView<const Rank> ranks = generations.states().ranks();
  const RememberedRule generational_rule{regions, barrier, generations};
  std::map<Rank, SlotSet> sets;
  sets.try_emplace(Rank::probation, std::move(into_probation));
  for (std::size_t i = 0; batches_are_complete && i < generations.waiting_batches().size(); ++i) {
    sets.try_emplace(generations.states().rank_of(generations.waiting_batches()[i].regions.front()),
                     generations.slots_into_waiting_batch(i));
  }

  verify_heap(regions, pause, [&](Edge edge) -> std::string_view {
    const auto [holder, slot, target] = edge;
    const std::string_view problem = generational_rule(edge);
    if (!problem.empty() || holder == 0 || target == 0 || regions.islands().contains(holder))
      return problem;
    const auto set = sets.find(ranks.of(target));
    if (set == sets.end() || set->first >= ranks.of(slot) || set->second.contains(slot) ||
        generational_rule.is_remembered(slot))
      return "";
    return is_batch(set->first) ? "it is not in the remembered set of its target's batch"
                                : "its target is on probation, but it is not remembered";
  });
}

}  // namespace tessera::internals
