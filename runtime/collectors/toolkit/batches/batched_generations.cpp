#include <tessera/runtime/collectors/toolkit/batches/batched_generations.hpp>
#include <tessera/runtime/collectors/toolkit/evacuation/pins.hpp>

namespace tessera::internals {

BatchedGenerations::BatchedGenerations(Toolkit& toolkit, std::size_t writers)
    : Generations{toolkit, writers},
      globals_{toolkit.world.globals()},
      roots_{toolkit.world.settled_roots()},
      regions_{toolkit.regions},
      old_leaves_{toolkit.regions, RegionKind::old,
                  [this](RegionIndex i) { states().make_old(i, RegionStates::Contents::leaves); }} {
}

std::vector<policy::OldRegion> BatchedGenerations::marked_regions(const Marker& marker) {
  std::vector<policy::OldRegion> old;
  for (RegionIndex i = 0; i < regions_.geometry().count(); ++i) {
    if (marker.covers_region(i) && regions_[i].kind == RegionKind::old)
      old.push_back({i, marker.live_bytes(i), marker.repeats(i), states().birth_of(i)});
  }
  return old;
}

void BatchedGenerations::set_batches(const Pause& /*pause*/, std::vector<policy::Batch> batches) {
  batches_ = std::move(batches);
  next_batch_ = 0;
  remembered().reset_batches(batches_.size());
  roots_.reset_batches(batches_.size());
  for (std::size_t batch = 0; batch < batches_.size(); ++batch) rank_batch(batch);
}

std::size_t BatchedGenerations::waiting_regions() const {
  std::size_t count = 0;
  for (const policy::Batch& batch : waiting_batches()) count += batch.regions.size();
  return count;
}

std::size_t BatchedGenerations::waiting_live_bytes() const {
  std::size_t bytes = 0;
  for (const policy::Batch& batch : waiting_batches()) bytes += batch.live_bytes;
  return bytes;
}

std::size_t BatchedGenerations::take_batch(const Pause& /*pause*/,
                                           std::vector<RegionIndex>& regions) {
  std::ranges::copy(batches_[next_batch_].regions, std::back_inserter(regions));
  return next_batch_++;
}

void BatchedGenerations::put_back_batches(const Pause& /*pause*/, std::size_t count) {
  for (; count > 0; --count) rank_batch(--next_batch_);
}

// The regions are no longer room for the program until the cycle ends, so only a few go at a time.
void BatchedGenerations::expose_unpinned_islands(const Pause& pause) {
  std::vector<RegionIndex> vacant = vacant_with_unpinned_islands(regions_, globals_);
  vacant.resize(std::min(vacant.size(), divide_up(regions_.count(RegionKind::free), 4)));
  for (const RegionIndex region : vacant) {
    regions_.enclose_islands(region);
    states().promote(region);
  }
  absorb_islands(pause);
}

void BatchedGenerations::rank_batch(std::size_t batch) {
  for (const RegionIndex region : batches_[batch].regions) states().add_to_batch(region, batch);
}

}  // namespace tessera::internals
