#include <tessera/runtime/collectors/toolkit/evacuation.hpp>
#include <tessera/runtime/collectors/toolkit/young_collection.hpp>

namespace tessera {
namespace {

using YoungEvacuation = Evacuation<RememberedSets>;

void visit_remembered(YoungEvacuation::Worker& worker, const LogBuffer& buffer,
                      RegionView<const Rank> ranks, bool is_from_log) {
  constexpr std::size_t kAhead = 16;
  const std::span<const Word> slots = buffer.entries();
  const auto prefetch = [&](std::size_t i) {
    const Ref& slot = slot_at(unpack(slots[i]));
    __builtin_prefetch(&slot);
    if (is_from_log) LogBits::prefetch(slot);
  };
  for (std::size_t i = 0; i < std::min(kAhead, slots.size()); ++i) prefetch(i);
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (i + kAhead < slots.size()) prefetch(i + kAhead);
    const Address slot = unpack(slots[i]);
    // If its object is being evacuated too, the slot is seen when that is copied, if ever.
    if (is_collected(ranks.of(slot))) continue;
    if (is_from_log) LogBits::rearm(slot_at(slot));
    worker.visit_remembered(slot);
  }
}

void review_recent_globals(Toolkit& toolkit, const Team& team) {
  constexpr std::size_t kCellsPerWorker = 512;
  std::vector<GlobalTable::Recent*> lists{&toolkit.world.globals().adopted()};
  for (MutatorState* mutator : team.pause().mutators()) lists.push_back(&mutator->recent_globals);
  const std::size_t cells = std::max<std::size_t>(team.pause().roots(Globals::recent).globals(), 1);
  team.for_each(
      "review_globals", lists.size(),
      [&](unsigned, std::size_t i) {
        GlobalTable::keep_if(*lists[i], [&](Address target) {
          return toolkit.regions.of(target).kind != RegionKind::old;
        });
      },
      divide_up(lists.size() * kCellsPerWorker, cells));
}

/// A second evacuation in a pause sees only the survivors of the first, and is left out.
void record_survival(PauseRecord& pause, std::size_t evacuated_young_bytes) {
  if (pause.young_bytes != 0) return;
  const std::size_t kept = pause.copied_bytes - pause.old_copied_bytes + pause.failed_bytes;
  pause.young_bytes = pause.promoted_in_place_bytes + evacuated_young_bytes;
  pause.young_survived_bytes =
      pause.promoted_in_place_bytes + std::min(kept, evacuated_young_bytes);
}

}  // namespace

EvacuationTotals evacuate_young(Toolkit& toolkit, Generations& generations, const Team& team,
                                const Promotion& promotion, OldRegions old) {
  Pause& pause = team.pause();
  PerRegion<Rank>& ranks = generations.ranks();
  CardScanner::Findings on_cards;
  if (generations.cards() != nullptr) on_cards = generations.cards()->take_slots(team);

  const std::size_t early_regions = generations.early_regions();
  std::vector<RegionIndex> collected = generations.take_young();
  std::size_t young_bytes = 0;
  for (std::size_t i = 0; i < collected.size(); ++i) {
    young_bytes += toolkit.regions[collected[i]].objects.size();
    ranks[collected[i]] = i < early_regions ? Rank::collected_early : Rank::collected_young;
  }

  LogBuffers buffers = toolkit.world.logs().slots.take_all();
  const std::size_t log_buffers = buffers.size();
  std::ranges::move(on_cards.slots, std::back_inserter(buffers));
  const std::size_t young_buffers = buffers.size();
  std::ranges::move(old.slots, std::back_inserter(buffers));
  for (const RegionIndex region : old.regions) {
    ranks[region] = Rank::collected_old;
    collected.push_back(region);
  }
  generations.rank_vacant_regions(Rank::untracked);
  std::atomic<std::size_t> young_slots = 0;
  std::atomic<std::size_t> old_slots = 0;

  const Destinations destinations{generations.survivors(),
                                  promotion.old,
                                  {.bytes = promotion.survivor_bytes},
                                  promotion.tenuring_age,
                                  promotion.old_leaves};
  YoungEvacuation evacuation{
      team, {toolkit, ranks, destinations, generations.remembered()}, collected};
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
    visit_remembered(worker, *buffers[i], ranks.view(), i < log_buffers);
    (i < young_buffers ? young_slots : old_slots)
        .fetch_add(buffers[i]->size, std::memory_order_relaxed);
    buffers[i].reset();
  };
  evacuation.run(pause.roots(old.regions.empty() ? Globals::recent : Globals::all),
                 old.unscanned.size() + buffers.size(), seed);
  pause.record().remembered_slots += young_slots + old_slots;
  record_survival(pause.record(), young_bytes);

  team.for_each(
      "release", collected.size(),
      [&](unsigned, std::size_t i) {
        evacuation.was_kept(collected[i]) ? generations.promote(collected[i])
                                          : generations.release(collected[i]);
      },
      Generations::kRegionsPerWorker);
  generations.absorb_islands();
  generations.rank_vacant_regions(Rank::young);
  generations.remembered().flush_young();
  for (const RegionIndex region : old.regions)
    pause.record().old_regions_freed += evacuation.was_kept(region) ? 0 : 1;
  review_recent_globals(toolkit, team);
  EvacuationTotals totals = evacuation.finish();
  totals.walking = Duration{walking};
  totals.seeding -= totals.walking;
  totals.batch_slots = old_slots;
  totals.scanning_cards = on_cards.elapsed;
  return totals;
}

void free_dead_humongous(Toolkit& toolkit, Generations& generations, const Team& team,
                         const std::function<bool(RegionIndex, bool)>& give_up) {
  RememberedSets& remembered = generations.remembered();
  const HeapMemory& memory = toolkit.regions.memory();
  std::atomic<bool> freed_slots = false;
  generations.free_humongous_if(team, [&](RegionIndex region) {
    const Address object = toolkit.geometry.first_object(region);
    // A stale referrer may lie in an extent that the heap has given back.
    remembered.referrers(object).forget_if([&](Address slot) { return !memory.holds(slot); });
    if (remembered.referrers(object).review(object)) return false;
    const bool has_slots = header_at(object).layout().shape == Shape::reference_array;
    if (give_up && !give_up(region, has_slots)) return false;
    if (has_slots) freed_slots.store(true, std::memory_order_relaxed);
    return true;
  });
  if (freed_slots) {
    remembered.purge_young(
        [&](Address slot) { return toolkit.regions.of(slot).kind == RegionKind::free; });
  }
}

}  // namespace tessera
