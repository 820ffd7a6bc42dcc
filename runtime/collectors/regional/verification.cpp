#include <tessera/runtime/collectors/regional/verification.hpp>
#include <tessera/runtime/collectors/toolkit/remembered_rule.hpp>

namespace tessera::regional {

void verify_remembered(Toolkit& toolkit, BatchedGenerations& generations, Pause& pause,
                       bool batches_are_complete) {
  const PerRegion<Rank>& ranks = generations.ranks();
  const RememberedRule generational_rule{toolkit, generations};
  std::map<Rank, SlotSet> batches;
  for (std::size_t i = 0; batches_are_complete && i < generations.waiting_batches().size(); ++i) {
    batches.try_emplace(ranks[generations.waiting_batches()[i].regions.front()],
                        generations.slots_into_waiting_batch(i));
  }

  verify_heap(toolkit.regions, pause, [&](Edge edge) -> std::string_view {
    const auto [holder, slot, target] = edge;
    const std::string_view problem = generational_rule(edge);
    if (!problem.empty() || !batches_are_complete || holder == 0 || target == 0 ||
        toolkit.regions.islands().contains(holder))
      return problem;
    const Rank rank = ranks.of(target);
    const bool is_missing = is_batch(rank) && rank < ranks.of(slot) &&
                            !batches.at(rank).contains(slot) && !generational_rule.is_logged(slot);
    return is_missing ? "it is not in the remembered set of its target's batch" : "";
  });
}

void verify_marks(Toolkit& toolkit, const Marker& marker, Pause& pause) {
  verify_heap(toolkit.regions, pause, [&](Edge edge) -> std::string_view {
    const bool is_lost =
        edge.target != 0 && marker.covers(edge.target) && !toolkit.marks.is_marked(edge.target);
    return is_lost ? "marking missed its target (was a barrier left out?)" : "";
  });
}

}  // namespace tessera::regional
