#include <tessera/regions/object.hpp>
#include <tessera/runtime/collectors/toolkit/compaction.hpp>
#include <tessera/runtime/collectors/toolkit/generations.hpp>

namespace tessera {

Generations::Generations(Toolkit& toolkit, std::size_t lanes)
    : toolkit_{toolkit},
      remembered_{toolkit.geometry, toolkit.world.logs().slots, lanes},
      may_be_armed_{toolkit.geometry},
      eden_{toolkit.regions, RegionKind::eden, [this](RegionIndex i) { make_young(i); }},
      survivors_{toolkit.regions, RegionKind::survivor, [this](RegionIndex i) { make_young(i); }},
      old_{toolkit.regions, RegionKind::old, [this](RegionIndex i) { make_old(i); }} {
  if (CardTables* tables = toolkit.world.logs().cards)
    cards_.emplace(toolkit, *tables, remembered_);
}

Range Generations::take_humongous(std::size_t size, std::size_t keep_free) {
  const Range object = toolkit_.regions.take_humongous(size, keep_free);
  if (object.empty()) return {};
  remembered_.referrers(object.begin).clear();
  ranks().of(object.begin) = Rank::humongous;
  const std::scoped_lock lock{humongous_mutex_};
  humongous_.push_back(toolkit_.geometry.index_of(object.begin));
  return object;
}

void Generations::on_new_slots(Range slots) {
  if (toolkit_.regions.of(slots.begin).kind != RegionKind::humongous) return;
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
  if (cards_) cards_->reset(toolkit_.geometry.bounds(region));
  make_old(region);
}

void Generations::release(RegionIndex region) {
  ranks()[region] = Rank::untracked;
  if (cards_) {
    const RegionGeometry& geometry = toolkit_.geometry;
    const std::size_t count = geometry.regions_for(toolkit_.regions[region].objects.size());
    cards_->reset({geometry.start_of(region), geometry.start_of(region + count)});
  }
  if (!toolkit_.regions.islands().in(region).empty()) disarm(region);
  toolkit_.regions.release(region);
}

void Generations::rank_vacant_regions(Rank rank) {
  for (const auto& [region, islands] : toolkit_.regions.islands().all()) {
    if (toolkit_.regions[region].kind == RegionKind::free) ranks()[region] = rank;
  }
}

// The islands beyond the top of an open region must still keep allocation off their bytes.
void Generations::absorb_islands() {
  Islands& islands = toolkit_.regions.islands();
  for (auto next = islands.all().begin(); next != islands.all().end();) {
    const auto& [region, objects] = *next++;
    if (toolkit_.regions[region].kind != RegionKind::old) continue;
    const auto beyond =
        std::ranges::lower_bound(objects, toolkit_.regions[region].objects.end, {}, &Range::begin);
    for (const Range island : std::span{objects.begin(), beyond}) remember_slots_of(0, island);
    islands.set(RegionIndex{region}, {beyond, objects.end()});
  }
}

void Generations::remember_slots_of(std::size_t lane, Range objects) {
  const RegionView<const Rank> view = ranks().view();
  for_each_slot_of_each(objects, [&](Address slot) {
    const Ref ref = slot_at(slot);
    if (!is_object(ref)) return;
    const Rank rank = view.of(target_of(ref));
    if (rank != Rank::untracked) remembered_.on_edge(lane, slot, target_of(ref), rank);
  });
}

// In two phases, since the test may read slots of the objects that are dead.
void Generations::free_humongous_if(const Team& team,
                                    const std::function<bool(RegionIndex)>& is_dead) {
  constexpr std::size_t kObjectsPerWorker = 16;
  std::vector<std::uint8_t> dead(humongous_.size());
  team.for_each(
      "review_humongous", dead.size(),
      [&](unsigned, std::size_t i) { dead[i] = is_dead(humongous_[i]); }, kObjectsPerWorker);

  std::vector<RegionIndex> doomed;
  std::vector<RegionIndex> alive;
  for (std::size_t i = 0; i < dead.size(); ++i)
    (dead[i] != 0 ? doomed : alive).push_back(humongous_[i]);
  humongous_ = std::move(alive);

  const std::size_t before = toolkit_.regions.count(RegionKind::humongous);
  team.for_each(
      "release_humongous", doomed.size(), [&](unsigned, std::size_t i) { release(doomed[i]); },
      kObjectsPerWorker);
  team.pause().record().humongous_regions_freed +=
      before - toolkit_.regions.count(RegionKind::humongous);
}

void Generations::leave_humongous_to_marking() {
  for (const RegionIndex region : humongous_)
    remembered_.referrers(toolkit_.geometry.start_of(region)).give_up();
}

Survivors Generations::compact(const Team& team, Marker& marker, std::uint64_t soft_cutoff) {
  take_young();
  old_.take_regions();
  humongous_.clear();
  for (RegionIndex region = 0; region < toolkit_.geometry.count(); ++region) {
    ranks()[region] = Rank::untracked;
    remembered_.referrers(toolkit_.geometry.start_of(region)).clear();
  }
  const Survivors survivors = mark_and_compact(
      toolkit_, team, marker, soft_cutoff,
      [&](Address slot, Address humongous) { remembered_.referrers(humongous).add(slot); });

  const RegionTable& regions = toolkit_.regions;
  team.pause().flush_log();
  toolkit_.world.logs().slots.take_all();
  toolkit_.world.logs().reset_cards();
  team.for_each("arm", toolkit_.geometry.count(), [&](unsigned, RegionIndex region) {
    if (cards_ && regions.is_touched(region)) cards_->reset(toolkit_.geometry.bounds(region));
    if (regions[region].kind != RegionKind::free) make_old(region);
    if (!regions.islands().in(region).empty()) make_young(region);
  });
  for (const RegionIndex region : regions.in_use()) {
    if (regions[region].kind != RegionKind::humongous) continue;
    ranks()[region] = Rank::humongous;
    humongous_.push_back(region);
  }
  return survivors;
}

// A dropped slot is armed again, since a promoted object may come to lie there.
void Generations::forget_unmarked(const Team& team, const Marker& marker) {
  team.pause().flush_log();
  const LogBuffers logged = toolkit_.world.logs().slots.take_all();
  team.for_each("purge_log", logged.size(), [&](unsigned worker, std::size_t i) {
    for (const Word packed : logged[i]->entries()) {
      const Address slot = unpack(packed);
      is_in_marked_object(slot) ? remembered_.add_young(worker, slot)
                                : LogBits::rearm(slot_at(slot));
    }
  });
  remembered_.flush_young();
  free_humongous_if(team, [&](RegionIndex region) { return marker.live_bytes(region) == 0; });
}

bool Generations::is_in_marked_object(Address slot) const {
  const Region& region = toolkit_.regions.of(slot);
  if (region.kind == RegionKind::humongous) return toolkit_.marks.is_marked(region.objects.begin);
  const Address object = toolkit_.marks.marked_at_or_below(slot, region.objects.begin - kAlignment);
  return object != 0 && slot < object + size_of(object);
}

// Other threads may be reading a vacant region's rank, which is right already. So this function and
// `make_old` store one only if it differs.
void Generations::make_young(RegionIndex region) {
  if (ranks()[region] != Rank::young) ranks()[region] = Rank::young;
  disarm(region);
}

void Generations::disarm(RegionIndex region) {
  if (std::exchange(may_be_armed_[region], 0) != 0)
    LogBits::disarm(toolkit_.geometry.bounds(region));
}

// Arming the whole region at once means that promoting an object costs no bit of its own.
void Generations::make_old(RegionIndex region, Contents contents) {
  contents_[region] = toolkit_.regions.islands().in(region).empty() ? contents : Contents::any;
  if (ranks()[region] != Rank::untracked) ranks()[region] = Rank::untracked;
  births_[region] = old_regions_made_.fetch_add(1, std::memory_order_relaxed);
  may_be_armed_[region] = 1;
  LogBits::arm(toolkit_.geometry.bounds(region));
}

}  // namespace tessera
