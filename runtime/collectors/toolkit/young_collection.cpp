#include <tessera/runtime/collectors/toolkit/evacuation.hpp>
#include <tessera/runtime/collectors/toolkit/young_collection.hpp>

namespace tessera {
namespace {

using YoungEvacuation = Evacuation<RememberedSets>;

void visit_remembered(YoungEvacuation::Worker& worker, const LogBuffer& buffer,
                      RegionView<const Origin> origins, RegionView<const Rank> ranks,
                      bool is_from_log) {
  constexpr std::size_t kAhead = 16;
  const std::span<const Word> slots = buffer.entries();
  // The prefetches stand in the loop itself, since GCC may drop a call that has no other effect.
  for (std::size_t i = 0; i < slots.size() + kAhead; ++i) {
    if (i < slots.size()) {
      const Ref& coming = slot_at(unpack(slots[i]));
      __builtin_prefetch(&coming);
      if (is_from_log) LogBits::prefetch(coming);
    }
    if (i < kAhead) continue;
    const Address slot = unpack(slots[i - kAhead]);
    // If its object is being evacuated too, the slot is seen when that is copied, if ever.
    if (origins.of(slot) != Origin::outside) continue;
    if (is_from_log) LogBits::set_unlogged(slot_at(slot));
    // A slot may be listed twice, and then the first visit may have pointed it to a young copy.
    const Ref ref = load_ref(slot_at(slot));
    if (is_object(ref) && ranks.of(target_of(ref)) != Rank::young) worker.visit(slot, ref);
  }
}

void review_recent_globals(GlobalTable& globals, const RegionTable& regions, const Team& team) {
  constexpr std::size_t kCellsPerWorker = 512;
  std::vector<GlobalTable::Recent*> lists{&globals.adopted()};
  for (MutatorState* mutator : team.pause().mutators()) lists.push_back(&mutator->recent_globals);
  const std::size_t cells = std::max<std::size_t>(team.pause().roots(Globals::recent).globals(), 1);
  team.for_each(
      "review_globals", lists.size(),
      [&](unsigned, std::size_t i) {
        GlobalTable::keep_if(
            *lists[i], [&](Address target) { return regions.of(target).kind != RegionKind::old; });
      },
      divide_up(lists.size() * kCellsPerWorker, cells));
}

/// A second evacuation in a pause sees only the survivors of the first, and is left out.
void record_survival(PauseRecord& pause, std::size_t evacuated_young_bytes) {
  if (pause.young_bytes != 0) return;
  const std::size_t survived = pause.copied_bytes - pause.old_copied_bytes + pause.failed_bytes;
  pause.young_bytes = pause.promoted_in_place_bytes + evacuated_young_bytes;
  pause.young_survived_bytes =
      pause.promoted_in_place_bytes + std::min(survived, evacuated_young_bytes);
}

/// Appends the slots that the barrier has noted outside its log. Returns how long that took.
Duration find_noted_slots(WriteBarrier& barrier, RememberedSets& sets, const Team& team,
                          LogBuffers& buffers) {
  Duration elapsed{};
  WriteBarrier::Findings found = barrier.find_slots(
      sets, team.size(), [&](auto phase, auto count, auto grain, const auto& work) {
        elapsed += team.for_each(phase, count, work, grain);
      });
  team.pause().record().scanned_cards += found.cards;
  std::ranges::move(found.slots, std::back_inserter(buffers));
  return elapsed;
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

}  // namespace

EvacuationTotals evacuate_young(Toolkit& toolkit, Generations& generations, const Team& team,
                                const Promotion& promotion, OldRegions old) {
  Pause& pause = team.pause();
  RememberedSets& remembered = generations.remembered();
  LogBuffers buffers = toolkit.barrier.slots().take_all();
  const std::size_t log_buffers = buffers.size();
  const Duration scanning_cards = find_noted_slots(toolkit.barrier, remembered, team, buffers);
  const std::size_t young_buffers = buffers.size();
  std::ranges::move(old.slots, std::back_inserter(buffers));

  CollectionSet& collection_set = generations.form_collection_set(pause, old.regions);
  const std::span regions = collection_set.regions();
  std::size_t young_bytes = 0;
  for (const RegionIndex region : regions.first(regions.size() - old.regions.size()))
    young_bytes += toolkit.regions[region].objects.size();
  generations.states().rank_vacant_regions(Rank::untracked);

  const Destinations destinations{generations.survivor_space(),
                                  promotion.old,
                                  {.bytes = promotion.survivor_bytes},
                                  promotion.tenuring_age,
                                  promotion.old_leaves};
  YoungEvacuation evacuation{toolkit,   team, collection_set, destinations, SoftPolicy::kKeepAll,
                             remembered};
  std::atomic<std::size_t> young_slots = 0;
  std::atomic<std::size_t> old_slots = 0;
  std::atomic<Duration::rep> walking = 0;
  const auto seed = [&](YoungEvacuation::Worker& worker, std::size_t i) {
    if (i < old.unscanned.size()) {
      const auto start = Clock::now();
      for_each_slot_of_each(toolkit.regions[old.unscanned[i]].objects,
                            [&](Address slot) { worker.visit_slot(slot); });
      walking.fetch_add((Clock::now() - start).count(), std::memory_order_relaxed);
      return;
    }
    i -= old.unscanned.size();
    visit_remembered(worker, *buffers[i], collection_set.origins(), remembered.ranks(),
                     i < log_buffers);
    (i < young_buffers ? young_slots : old_slots)
        .fetch_add(buffers[i]->size, std::memory_order_relaxed);
    buffers[i].reset();
  };
  evacuation.run(pause.roots(old.regions.empty() ? Globals::recent : Globals::all),
                 old.unscanned.size() + buffers.size(), seed);
  pause.record().remembered_slots += young_slots + old_slots;
  record_survival(pause.record(), young_bytes);

  release_or_promote(generations, team, regions, evacuation);
  for (const RegionIndex region : old.regions)
    pause.record().old_regions_freed += evacuation.is_retained(region) ? 0 : 1;
  review_recent_globals(toolkit.world.globals(), toolkit.regions, team);

  EvacuationTotals totals = evacuation.finish_after_release();
  pause.record().promoted_bytes += totals.promoted();
  totals.walking = Duration{walking};
  totals.seeding -= totals.walking;
  totals.batch_slots = old_slots;
  totals.scanning_cards = scanning_cards;
  return totals;
}

void free_dead_humongous(Toolkit& toolkit, Generations& generations, const Team& team,
                         const std::function<bool(RegionIndex, bool)>& may_free) {
  RememberedSets& remembered = generations.remembered();
  const HeapMemory& memory = toolkit.regions.memory();
  std::atomic<bool> freed_slots = false;
  generations.free_humongous_if(team, [&](RegionIndex region) {
    const Address object = toolkit.geometry.first_object(region);
    // A stale referrer may lie in an extent that the heap has given back.
    remembered.referrers(object).forget_if([&](Address slot) { return !memory.holds(slot); });
    if (remembered.referrers(object).review(object)) return false;
    const bool has_slots = header_at(object).layout().shape == Shape::reference_array;
    if (may_free && !may_free(region, has_slots)) return false;
    if (has_slots) freed_slots.store(true, std::memory_order_relaxed);
    return true;
  });
  if (freed_slots) {
    remembered.purge_young(
        [&](Address slot) { return toolkit.regions.of(slot).kind == RegionKind::free; });
  }
}

}  // namespace tessera
