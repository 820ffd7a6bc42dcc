#include <tessera/runtime/collectors/regional/verification.hpp>
#include <tessera/runtime/collectors/toolkit/verifier.hpp>

namespace tessera::regional {
namespace {

class SlotSet {
 public:
  explicit SlotSet(BufferQueue& queue) : slots_{queue.entries()} { std::ranges::sort(slots_); }
  bool contains(Address slot) const { return std::ranges::binary_search(slots_, pack(slot)); }

 private:
  std::vector<Word> slots_;
};

bool is_young(const Region& region) {
  return region.kind == RegionKind::eden || region.kind == RegionKind::survivor;
}

}  // namespace

void verify_remembered(Toolkit& toolkit, Generations& generations, Pause& pause,
                       bool batches_are_complete) {
  const RegionTable& regions = toolkit.regions;
  const PerRegion<Rank>& ranks = generations.ranks();
  const SlotSet logged{toolkit.world.logs().slots};
  std::map<Rank, SlotSet> batches;
  for (std::size_t i = 0; batches_are_complete && i < generations.waiting_batches().size(); ++i) {
    batches.try_emplace(ranks[generations.waiting_batches()[i].regions.front()],
                        generations.slots_into_waiting_batch(i));
  }

  verify_heap(regions, pause, [&](Edge edge) -> std::string_view {
    const auto [slot, target] = edge;
    if (target != 0 && is_young(regions.of(target)) != (ranks.of(target) == Rank::young)) {
      return "the rank of its target's region is wrong";
    }
    if (slot == 0) return "";
    const bool is_armed = LogBits::is_armed(slot_at(slot));
    if (is_young(regions.of(slot))) return is_armed ? "it is young, and armed" : "";
    if (!is_armed) return logged.contains(slot) ? "" : "it is old, and neither armed nor logged";
    if (target == 0) return "";

    const Rank rank = ranks.of(target);
    if (rank == Rank::young && !logged.contains(slot)) {
      return "its target is young, but it is not in the store log (was a barrier left out?)";
    }
    if (regions.of(target).kind == RegionKind::humongous &&
        !generations.remembered().referrers(target).contains(slot) && !logged.contains(slot)) {
      return "it is not among the referrers of its humongous target";
    }
    if (batches_are_complete && is_batch(rank) && rank < ranks.of(slot) &&
        !batches.at(rank).contains(slot) && !logged.contains(slot)) {
      return "it is not in the remembered set of its target's batch";
    }
    return "";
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
