#include <tessera/runtime/collectors/regional/generations.hpp>

namespace tessera::regional {

Generations::Generations(Toolkit& toolkit, std::size_t lanes)
    : toolkit_{toolkit},
      remembered_{toolkit.geometry, toolkit.world.logs().slots, lanes},
      may_be_armed_{toolkit.geometry},
      eden_{toolkit.regions, RegionKind::eden, [this](RegionIndex i) { make_young(i); }},
      survivors_{toolkit.regions, RegionKind::survivor, [this](RegionIndex i) { make_young(i); }},
      old_{toolkit.regions, RegionKind::old, [this](RegionIndex i) { make_old(i); }} {}

Range Generations::take_humongous(std::size_t size, std::size_t keep_free) {
  const Range object = toolkit_.regions.take_humongous(size, keep_free);
  if (object.empty()) return {};
  remembered_.referrers(object.begin).clear();
  ranks().of(object.begin) = Rank::humongous;
  const std::scoped_lock lock{humongous_mutex_};
  humongous_.push_back(toolkit_.geometry.index_of(object.begin));
  return object;
}

void Generations::arm_humongous(Range slots) {
  LogBits::arm(slots);
  const RegionGeometry& geometry = toolkit_.geometry;
  for (RegionIndex i = geometry.index_of(slots.begin); i <= geometry.index_of(slots.end - 1); ++i) {
    may_be_armed_[i] = 1;
  }
}

std::vector<RegionIndex> Generations::take_young() {
  std::vector<RegionIndex> young = eden_.take_regions();
  std::ranges::copy(survivors_.take_regions(), std::back_inserter(young));
  return young;
}

void Generations::promote(RegionIndex region) {
  toolkit_.regions.promote(region);
  make_old(region);
}

void Generations::release(RegionIndex region) {
  ranks()[region] = Rank::untracked;
  toolkit_.regions.release(region);
}

void Generations::set_batches(std::vector<policy::Batch> batches) {
  batches_ = std::move(batches);
  next_batch_ = 0;
  remembered_.reset_batches(batches_.size());
  for (std::size_t batch = 0; batch < batches_.size(); ++batch) {
    for (const RegionIndex region : batches_[batch].regions) ranks()[region] = rank_of_batch(batch);
  }
}

void Generations::before_compaction() {
  take_young();
  old_.take_regions();
  set_batches({});
  humongous_.clear();
  for (RegionIndex region = 0; region < toolkit_.geometry.count(); ++region) {
    ranks()[region] = Rank::untracked;
    remembered_.referrers(toolkit_.geometry.start_of(region)).clear();
  }
}

void Generations::after_compaction(const Team& team) {
  const RegionTable& regions = toolkit_.regions;
  team.pause().flush_log();
  toolkit_.world.logs().slots.take_all();
  team.for_each("arm", toolkit_.geometry.count(), [&](unsigned, RegionIndex region) {
    if (regions[region].kind != RegionKind::free) make_old(region);
  });
  for (const RegionIndex region : regions.in_use()) {
    if (regions[region].kind != RegionKind::humongous) continue;
    ranks()[region] = Rank::humongous;
    humongous_.push_back(region);
  }
}

void Generations::make_young(RegionIndex region) {
  ranks()[region] = Rank::young;
  if (std::exchange(may_be_armed_[region], 0) != 0)
    LogBits::disarm(toolkit_.geometry.bounds(region));
}

// Arming the whole region at once means that promoting an object costs no bit of its own.
void Generations::make_old(RegionIndex region) {
  ranks()[region] = Rank::untracked;
  may_be_armed_[region] = 1;
  LogBits::arm(toolkit_.geometry.bounds(region));
}

}  // namespace tessera::regional
