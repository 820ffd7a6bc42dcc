#include <tessera/runtime/collectors/regional/young_collection.hpp>

namespace tessera::regional {
namespace {

using RegionalEvacuation = Evacuation<RememberedSets>;

void visit_remembered(RegionalEvacuation::Worker& worker, const LogBuffer& buffer,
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

}  // namespace

Duration promote_in_place(Toolkit& toolkit, Generations& generations, const Team& team) {
  const auto start = Clock::now();
  const std::vector<RegionIndex> young = generations.take_young();
  for (const RegionIndex region : young) {
    generations.promote(region);
    team.pause().record().promoted_in_place_bytes += toolkit.regions[region].objects.size();
  }
  RememberedSets& remembered = generations.remembered();
  const RegionView<const Rank> ranks = generations.ranks().view();
  const std::size_t to_walk = generations.tracks_old_targets() ? young.size() : 0;

  team.for_each("promote_in_place", to_walk, [&](unsigned worker, std::size_t i) {
    const Range objects = toolkit.regions[young[i]].objects;
    for (Address object = objects.begin; object < objects.end;) {
      __builtin_prefetch(pointer_to(object + 1_KiB));
      const Header header = header_at(object);
      for_each_slot(object, header, [&](Address slot) {
        const Ref ref = slot_at(slot);
        if (!is_object(ref)) return;
        const Rank rank = ranks.of(target_of(ref));
        if (rank != Rank::untracked) remembered.on_edge(worker, slot, target_of(ref), rank);
      });
      object += size_of(object, header.layout());
    }
  });
  return Clock::now() - start;
}

EvacuationTotals evacuate(Toolkit& toolkit, Generations& generations, const Team& team,
                          const EvacuationPlan& plan) {
  Pause& pause = team.pause();
  PerRegion<Rank>& ranks = generations.ranks();
  const std::size_t early_regions = toolkit.regions.count(RegionKind::eden) / 2;
  std::vector<RegionIndex> collected = generations.take_young();
  for (std::size_t i = 0; i < collected.size(); ++i) {
    ranks[collected[i]] = i < early_regions ? Rank::collected_early : Rank::collected_young;
  }

  LogBuffers buffers = toolkit.world.logs().slots.take_all();
  const std::size_t log_buffers = buffers.size();
  for (std::size_t batch = 0; batch < plan.batches; ++batch) {
    std::ranges::move(generations.slots_into_waiting_batch(batch).take_all(),
                      std::back_inserter(buffers));
    for (const RegionIndex region : generations.waiting_batches()[batch].regions) {
      ranks[region] = Rank::collected_old;
      collected.push_back(region);
    }
  }
  generations.drop_batches(plan.batches);
  for (const auto& buffer : buffers) pause.record().remembered_slots += buffer->size;

  const Destinations destinations{generations.survivors(),
                                  generations.old(),
                                  {.bytes = plan.survivor_bytes},
                                  plan.tenuring_age};
  RegionalEvacuation evacuation{
      team, {toolkit, ranks, destinations, generations.remembered()}, collected};
  evacuation.run(pause.roots(plan.batches > 0 ? Globals::all : Globals::recent), buffers.size(),
                 [&](RegionalEvacuation::Worker& worker, std::size_t i) {
                   visit_remembered(worker, *buffers[i], ranks.view(), i < log_buffers);
                   buffers[i].reset();
                 });

  pause.phase("release", [&] {
    generations.remembered().flush_young();
    for (const RegionIndex region : collected) {
      if (evacuation.was_kept(region)) {
        generations.promote(region);
        continue;
      }
      if (ranks[region] == Rank::collected_old) ++pause.record().old_regions_freed;
      generations.release(region);
    }
    toolkit.world.globals().keep_recent_if(
        [&](Address target) { return toolkit.regions.of(target).kind != RegionKind::old; });
  });
  return evacuation.finish();
}

void free_dead_humongous(Toolkit& toolkit, Generations& generations, Marker& marker, Pause& pause,
                         const std::function<bool(RegionIndex)>& may_be_read) {
  RememberedSets& remembered = generations.remembered();
  bool freed_slots = false;
  pause.record().humongous_regions_freed += generations.free_humongous_if([&](RegionIndex region) {
    const Address object = toolkit.geometry.first_object(region);
    if (remembered.referrers(object).review(object)) return false;
    if (header_at(object).layout().shape == Shape::reference_array) {
      if (may_be_read(region)) return false;
      freed_slots = true;
    }
    marker.forget(region);
    return true;
  });
  if (freed_slots) {
    remembered.purge_young(
        [&](Address slot) { return toolkit.regions.of(slot).kind == RegionKind::free; });
  }
}

}  // namespace tessera::regional
