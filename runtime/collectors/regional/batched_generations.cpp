#include <tessera/runtime/collectors/regional/batched_generations.hpp>

namespace tessera::regional {

void BatchedGenerations::set_batches(std::vector<policy::Batch> batches) {
  batches_ = std::move(batches);
  next_batch_ = 0;
  remembered().reset_batches(batches_.size());
  for (std::size_t batch = 0; batch < batches_.size(); ++batch) {
    for (const RegionIndex region : batches_[batch].regions) ranks()[region] = rank_of_batch(batch);
  }
}

OldRegions BatchedGenerations::take_batches(std::size_t count) {
  OldRegions taken;
  for (; count > 0; --count, ++next_batch_) {
    std::ranges::move(slots_into_waiting_batch(0).take_all(), std::back_inserter(taken.slots));
    std::ranges::copy(batches_[next_batch_].regions, std::back_inserter(taken.regions));
  }
  return taken;
}

Duration BatchedGenerations::promote_in_place(const Team& team) {
  const auto start = Clock::now();
  const std::vector<RegionIndex> young = take_young();
  for (const RegionIndex region : young)
    team.pause().record().promoted_in_place_bytes += regions_[region].objects.size();
  team.for_each("arm", young.size(), [&](unsigned, std::size_t i) { promote(young[i]); });

  RememberedSets& sets = remembered();
  const RegionView<const Rank> view = ranks().view();
  const bool tracks_old_targets =
      regions_.count(RegionKind::humongous) != 0 || !waiting_batches().empty();

  team.for_each("promote_in_place", tracks_old_targets ? young.size() : 0,
                [&](unsigned worker, std::size_t i) {
                  const Range objects = regions_[young[i]].objects;
                  for (Address object = objects.begin; object < objects.end;) {
                    __builtin_prefetch(pointer_to(object + 1_KiB));
                    const Header header = header_at(object);
                    for_each_slot(object, header, [&](Address slot) {
                      const Ref ref = slot_at(slot);
                      if (!is_object(ref)) return;
                      const Rank rank = view.of(target_of(ref));
                      if (rank != Rank::untracked) sets.on_edge(worker, slot, target_of(ref), rank);
                    });
                    object += size_of(object, header.layout());
                  }
                });
  return Clock::now() - start;
}

}  // namespace tessera::regional
