#include <tessera/runtime/collectors/toolkit/generations/remembered_slots.hpp>
#include <tessera/runtime/collectors/toolkit/young_collection.hpp>

namespace tessera::internals {
namespace {

void review_recent_roots(World& world, const Team& team, RememberedSets& sets) {
  constexpr std::size_t kCellsPerWorker = 512;
  std::vector<GlobalTable::Recent*> lists{&world.globals().adopted()};
  for (MutatorState* mutator : team.pause().mutators()) lists.push_back(&mutator->recent_globals);
  std::size_t cells = 1;
  for (const GlobalTable::Recent* list : lists) cells += list->size();
  team.for_each(
      "review_globals", lists.size(),
      [&](unsigned, std::size_t i) { world.globals().review(*lists[i], sets); },
      divide_up(lists.size() * kCellsPerWorker, cells));
  world.host_roots().review(sets);
}

/// A second evacuation in a pause sees only the survivors of the first, and is left out.
void record_survival(PauseRecord& pause, std::size_t evacuated_young_bytes) {
  if (pause.young_bytes != 0) return;
  const std::size_t survived = pause.copied_bytes - pause.old_copied_bytes + pause.failed_bytes;
  pause.young_bytes = pause.promoted_in_place_bytes + evacuated_young_bytes;
  pause.young_survived_bytes =
      pause.promoted_in_place_bytes + std::min(survived, evacuated_young_bytes);
}

void release_or_promote(Generations& generations, const Team& team,
                        std::span<const RegionIndex> regions, const YoungEvacuation& evacuation) {
  RegionStates& states = generations.states();
  team.for_each(
      "release", regions.size(),
      [&](unsigned, std::size_t i) {
        evacuation.is_retained(regions[i]) ? states.promote(regions[i])
                                           : states.release(regions[i]);
      },
      Generations::kRegionsPerWorker);
  generations.absorb_islands(team.pause());
  states.rank_vacant_regions(Rank::young);
  generations.remembered().flush_young();
}

/// After an undo. The survivor regions hold nothing but dead copies.
void promote_in_place(Generations& generations, const Team& team,
                      std::span<const RegionIndex> young) {
  RegionStates& states = generations.states();
  for (const RegionIndex region : generations.survivor_space().take_regions()) {
    states.add_to_collection_set(region);
    states.release(region);
  }
  generations.promote_in_place(team, young);
  generations.remembered().flush_young();
}

}  // namespace

EvacuationTotals evacuate_young(Toolkit& toolkit, Generations& generations, const Team& team,
                                const Promotion& promotion) {
  OldRegions none;
  return evacuate_young(toolkit, generations, team, promotion, none, std::nullopt);
}

EvacuationTotals evacuate_young(Toolkit& toolkit, Generations& generations, const Team& team,
                                const Promotion& promotion, OldRegions& old,
                                std::optional<EvacuationDeadline::Terms> deadline) {
  Pause& pause = team.pause();
  RememberedSets& remembered = generations.remembered();
  RememberedSlots slots{toolkit, remembered, team, old, deadline.has_value()};

  CollectionSet& collection_set = generations.form_collection_set(pause, old.regions);
  const std::span regions = collection_set.regions();
  const std::span young = regions.first(regions.size() - old.regions.size());
  std::size_t young_bytes = 0;
  for (const RegionIndex region : young) young_bytes += toolkit.regions[region].objects.size();
  generations.states().rank_vacant_regions(Rank::untracked);

  const Destinations destinations{
      generations.survivor_space(), promotion.old,        {.bytes = promotion.survivor_bytes},
      promotion.tenuring_age,       promotion.old_leaves, promotion.reserve};
  YoungEvacuation evacuation{toolkit,   team, collection_set, destinations, SoftPolicy::kKeepAll,
                             remembered};
  if (deadline) evacuation.set_deadline(*deadline);
  evacuation.run(
      pause.roots(RootScope::recent), slots.pieces(),
      [&](YoungEvacuation::Worker& worker, std::size_t i) {
        slots.visit(worker, i, collection_set);
      },
      [&] { return slots.pieces_for_reached_arrays(); });
  if (evacuation.was_undone()) {
    slots.put_back();
    promote_in_place(generations, team, young);
    old.unscanned.insert(old.unscanned.end(), young.begin(), young.end());
    return slots.add_to(evacuation.finish_after_release());
  }
  pause.record().remembered_slots += slots.visited();
  record_survival(pause.record(), young_bytes);

  release_or_promote(generations, team, regions, evacuation);
  for (const RegionIndex region : old.regions)
    pause.record().old_regions_freed += evacuation.is_retained(region) ? 0 : 1;
  const auto start = Clock::now();
  review_recent_roots(toolkit.world, team, remembered);
  const Duration reviewing = Clock::now() - start;

  EvacuationTotals totals = slots.add_to(evacuation.finish_after_release());
  totals.on_tables += reviewing;
  pause.record().promoted_bytes += totals.promoted();
  return totals;
}

void free_dead_humongous(Toolkit& toolkit, Generations& generations, const Team& team,
                         const std::function<bool(RegionIndex, bool)>& may_free) {
  RememberedSets& remembered = generations.remembered();
  std::atomic<bool> freed_slots = false;
  generations.free_humongous_if(team, [&](RegionIndex region) {
    const Address object = toolkit.geometry.first_object(region);
    generations.forget_unreadable_referrers(region);
    if (remembered.referrers(object).review(object)) return false;
    const bool has_slots = header_at(object).layout().is_array_with_slots();
    if (may_free && !may_free(region, has_slots)) return false;
    if (has_slots) freed_slots.store(true, std::memory_order_relaxed);
    return true;
  });
  if (freed_slots) {
    remembered.purge_young(
        [&](Address slot) { return toolkit.regions.of(slot).kind == RegionKind::free; });
  }
}

}  // namespace tessera::internals
