#include <tessera/regions/object/object.hpp>
#include <tessera/runtime/collectors/toolkit/compaction.hpp>
#include <tessera/runtime/collectors/toolkit/generations.hpp>

namespace tessera::internals {

Generations::Generations(Toolkit& toolkit, std::size_t writers)
    : toolkit_{toolkit},
      remembered_{toolkit.geometry, states_.ranks(), toolkit.barrier.slots(), writers} {}

Range Generations::take_humongous(std::size_t size, std::size_t keep_free) {
  const Range object = regions_.take_humongous(size, keep_free);
  if (object.empty()) return {};
  remembered_.referrers(object.begin).clear();
  const RegionIndex first = toolkit_.geometry.index_of(object.begin);
  states_.make_humongous(first);
  pauses_as_new_[first] = 2;
  const std::scoped_lock lock{humongous_mutex_};
  humongous_.push_back(first);
  return object;
}

Range Generations::take(MemoryRequest request, SpaceLimits limits, std::size_t old_bytes) {
  if (toolkit_.geometry.is_humongous(request.needed))
    return take_humongous(request.needed, limits.keep_free);
  return request.starts_old ? old_.take(request, {old_bytes, limits.keep_free})
                            : eden_.take(request, limits);
}

std::vector<RegionIndex> Generations::take_young(const Pause& /*pause*/) {
  std::vector<RegionIndex> young = eden_.take_regions();
  std::ranges::copy(survivor_space_.take_regions(), std::back_inserter(young));
  return young;
}

CollectionSet& Generations::form_collection_set(const Pause& pause,
                                                std::span<const RegionIndex> old) {
  const std::size_t early = early_regions();
  for (std::size_t i = 0; const RegionIndex region : take_young(pause))
    collection_set_.add(region, i++ < early ? Origin::early_eden : Origin::young);
  for (const RegionIndex region : old) collection_set_.add(region, Origin::old);
  for (const RegionIndex region : collection_set_.regions()) states_.add_to_collection_set(region);
  return collection_set_;
}

void Generations::promote_in_place(const Team& team, std::span<const RegionIndex> young) {
  constexpr std::size_t kBytesPerWorker = 4_MiB;
  for (const RegionIndex region : young)
    team.pause().record().promoted_in_place_bytes += regions_[region].objects.size();
  team.for_each(
      "arm", young.size(), [&](unsigned, std::size_t i) { states_.promote(young[i]); },
      divide_up(kBytesPerWorker, toolkit_.geometry.region_size()));
}

// The islands beyond the top of an open region must still keep allocation off their bytes.
void Generations::absorb_islands(const Pause& pause,
                                 const std::function<bool(RegionIndex)>& is_leaving) {
  Islands& islands = regions_.islands();
  for (auto next = islands.all().begin(); next != islands.all().end();) {
    const auto& [region, objects] = *next++;
    if (regions_[region].kind != RegionKind::old || (is_leaving && is_leaving(region))) continue;
    const auto beyond =
        std::ranges::lower_bound(objects, regions_[region].objects.end, {}, &Range::begin);
    for (const Range island : std::span{objects.begin(), beyond})
      remember_slots_of(pause, 0, island);
    islands.set(RegionIndex{region}, {beyond, objects.end()});
  }
}

void Generations::remember_slots_of(const Pause& /*pause*/, std::size_t writer, Range objects) {
  const RememberedSets::Filter filter = remembered_.filter();
  for_each_slot_of_each(objects, [&](Address slot) {
    const Ref ref = slot_at(slot);
    if (is_object(ref) && filter.tracks(target_of(ref)))
      remembered_.on_edge(writer, slot, target_of(ref));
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

  const std::size_t before = regions_.count(RegionKind::humongous);
  team.for_each(
      "release_humongous", doomed.size(),
      [&](unsigned, std::size_t i) { states_.release(doomed[i]); }, kObjectsPerWorker);
  team.pause().record().humongous_regions_freed += before - regions_.count(RegionKind::humongous);
}

std::vector<RegionIndex> Generations::humongous_objects() {
  const std::scoped_lock lock{humongous_mutex_};
  return humongous_;
}

std::vector<RegionIndex> Generations::review_humongous() {
  std::vector<RegionIndex> unreferenced = humongous_objects();
  std::erase_if(unreferenced, [&](RegionIndex region) {
    const Address object = toolkit_.geometry.first_object(region);
    HumongousReferrers& referrers = remembered_.referrers(object);
    referrers.review(object);
    return !referrers.is_blank();
  });
  return unreferenced;
}

// The list changes before the regions go, since another thread may put a new object there at once.
std::size_t Generations::free_humongous(std::vector<RegionIndex> dead,
                                        const std::function<bool(RegionIndex)>& is_leaving) {
  const RegionGeometry& geometry = toolkit_.geometry;
  std::ranges::sort(dead);
  const auto is_dead = [&](RegionIndex first) { return std::ranges::binary_search(dead, first); };
  {
    const std::scoped_lock lock{humongous_mutex_};
    std::erase_if(humongous_, is_dead);
  }
  // No listed slot lies in a free region, so none in one that a mutator is making humongous now.
  for (const RegionIndex first : humongous_objects()) {
    remembered_.referrers(geometry.start_of(first)).forget_if([&](Address slot) {
      const RegionIndex region = geometry.index_of(slot);
      return regions_.load_kind(region) == RegionKind::humongous
                 ? is_dead(geometry.index_of(regions_[region].objects.begin))
                 : is_leaving(region);
    });
  }
  std::size_t freed = 0;
  for (const RegionIndex first : dead) {
    freed += geometry.regions_for(regions_[first].objects.size());
    states_.release(first);
  }
  return freed;
}

void Generations::forget_unreadable_referrers(RegionIndex humongous) {
  remembered_.referrers(toolkit_.geometry.start_of(humongous)).forget_if([&](Address slot) {
    return !regions_.memory().holds(slot);
  });
}

std::vector<RegionIndex> Generations::new_arrays_with_slots(const Pause& /*pause*/) {
  std::vector<RegionIndex> arrays;
  for (const RegionIndex region : humongous_) {
    if (pauses_as_new_[region] == 0) continue;
    --pauses_as_new_[region];
    if (!header_at(regions_[region].objects.begin).layout().is_array_with_slots()) continue;
    forget_unreadable_referrers(region);
    arrays.push_back(region);
  }
  return arrays;
}

void Generations::leave_humongous_to_marking() {
  for (const RegionIndex region : humongous_)
    remembered_.referrers(toolkit_.geometry.start_of(region)).force_overflow();
}

Survivors Generations::compact(const Team& team, Marker& marker, std::uint64_t soft_cutoff) {
  take_young(team.pause());
  old_.take_regions();
  for (RegionIndex region = 0; region < toolkit_.geometry.count(); ++region)
    remembered_.referrers(toolkit_.geometry.start_of(region)).clear();
  const Survivors survivors = mark_and_compact(
      toolkit_, team, marker, soft_cutoff,
      [&](Address slot, Address humongous) { remembered_.referrers(humongous).add(slot); });

  team.pause().flush_log();
  toolkit_.barrier.discard_pending();
  team.for_each("arm", toolkit_.geometry.count(),
                [&](unsigned, RegionIndex region) { states_.start_afresh(region); });
  humongous_ = regions_.in_use();
  std::erase_if(humongous_,
                [&](RegionIndex i) { return regions_[i].kind != RegionKind::humongous; });
  if (remembered_.has_dropped_roots()) leave_humongous_to_marking();
  return survivors;
}

// A dropped slot is made unlogged again, since a promoted object may come to lie there.
void Generations::forget_unmarked(const Team& team, const Marker& marker) {
  team.pause().flush_log();
  const LogBuffers logged = toolkit_.barrier.slots().take_all();
  team.for_each("purge_log", logged.size(), [&](unsigned worker, std::size_t i) {
    for (const Word packed : logged[i]->entries()) {
      const Address slot = unpack(packed);
      is_in_marked_object(slot) ? remembered_.add_young(worker, slot)
                                : LogBits::set_unlogged(slot_at(slot));
    }
  });
  remembered_.flush_young();
  free_humongous_if(team, [&](RegionIndex region) { return marker.live_bytes(region) == 0; });
}

bool Generations::is_in_marked_object(Address slot) const {
  const Region& region = regions_.of(slot);
  if (region.kind == RegionKind::humongous) return toolkit_.marks.is_marked(region.objects.begin);
  const Address object = toolkit_.marks.marked_at_or_below(slot, region.objects.begin - kAlignment);
  return object != 0 && slot < object + size_of(object);
}

}  // namespace tessera::internals
