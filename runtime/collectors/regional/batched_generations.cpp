#include <tessera/runtime/collectors/regional/batched_generations.hpp>
#include <tessera/runtime/collectors/toolkit/pins.hpp>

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

std::vector<RegionIndex> BatchedGenerations::promote_in_place(const Team& team) {
  constexpr std::size_t kBytesPerWorker = 4_MiB;
  std::vector<RegionIndex> young = take_young();
  for (const RegionIndex region : young)
    team.pause().record().promoted_in_place_bytes += regions_[region].objects.size();
  team.for_each(
      "arm", young.size(), [&](unsigned, std::size_t i) { promote(young[i]); },
      divide_up(kBytesPerWorker, regions_.geometry().region_size()));
  if (regions_.count(RegionKind::humongous) == 0 && waiting_batches().empty()) young.clear();
  return young;
}

void BatchedGenerations::remember_slots_in(const Team& team,
                                           std::span<const RegionIndex> promoted) {
  team.for_each("remember_promoted", promoted.size(), [&](unsigned worker, std::size_t i) {
    remember_slots_of(worker, regions_[promoted[i]].objects);
  });
}

// The regions are no longer room for the program until the cycle ends, so only a few go at a time.
void BatchedGenerations::expose_unpinned_islands() {
  std::vector<RegionIndex> vacant = vacant_with_unpinned_islands(toolkit_);
  vacant.resize(std::min(vacant.size(), divide_up(regions_.count(RegionKind::free), 4)));
  for (const RegionIndex region : vacant) {
    toolkit_.regions.enclose_islands(region);
    promote(region);
  }
  absorb_islands();
}

}  // namespace tessera::regional
