// The pauses that begin and conclude an evacuation.

#include <tessera/runtime/collectors/concurrent/evacuation_cycle.hpp>
#include <tessera/runtime/collectors/toolkit/evacuation/pins.hpp>

namespace tessera::internals::concurrent {

void EvacuationCycle::arm_young() {
  for (BumpSpace* space : {&generations_.eden(), &generations_.survivor_space()}) {
    for (const RegionIndex region : space->regions_so_far()) generations_.states().arm(region);
  }
}

void EvacuationCycle::prepare(const FlipPlan& plan, bool is_marking) {
  plan.promotes_in_place ? arm_young() : shared_.from.add_young_so_far();
  if (plan.moves_objects()) shared_.from.add_candidates(is_marking);
}

void EvacuationCycle::flip(Pause& pause, const FlipPlan& plan, Cause cause) {
  World& world = toolkit_.world;
  cause_ = cause;
  shared_.destinations.emplace(plan.destinations);
  shared_.has_identities = toolkit_.regions.identities().was_ever_used();
  shared_.totals = {};
  shared_.record = {.id = count() + 1, .start = pause.record().start};
  for (auto* counter : {&shared_.copied_bytes, &shared_.visited_slots, &shared_.visited_globals,
                        &shared_.next_promoted})
    counter->store(0, std::memory_order_relaxed);
  for (auto& work : work_) work.store(0);

  shared_.promoted.clear();
  if (plan.promotes_in_place) promote_young(pause);
  pause.flush_log();
  generations_.remembered().flush_young();
  toolkit_.barrier.log_tables.swap();
  shared_.retired_log.swap(toolkit_.barrier.slots());

  std::vector<RegionIndex> old;
  std::vector<std::size_t> batches;
  shared_.batch_slots.clear();
  while (batches.size() < plan.batches) {
    batches.push_back(generations_.take_batch(pause, old));
    shared_.batch_slots.push_back(&generations_.remembered().batch(batches.back()));
    world.host_roots().recall(batches.back());
  }
  world.globals().flip(pause.thread_roots(), batches);

  if (plan.moves_objects()) {
    count_.fetch_add(1);
    shared_.from.complete(pause, !plan.promotes_in_place, old);
    early_bytes_ = shared_.from.early_regions() * toolkit_.geometry.region_size();
    shared_.discovery.begin({});
    has_fetched_grey_ = false;
    phase_start_ = Clock::now();
    enter(Stage::copying);
    pause.phase("evacuate_roots", [&] { evacuate_roots(pause); });
  } else {
    enter(Stage::walking);
  }
  world.host_roots().review(generations_.remembered());
}

// Nothing young is left, so these regions matter to the remembered sets only if they may refer to
// a humongous object or a batch.
void EvacuationCycle::promote_young(Pause& pause) {
  arm_young();
  shared_.promoted = generations_.take_young(pause);
  for (const RegionIndex region : shared_.promoted) {
    pause.record().promoted_in_place_bytes += toolkit_.regions[region].objects.size();
    generations_.states().promote_armed(region);
  }
  shared_.walks_promoted =
      toolkit_.regions.count(RegionKind::humongous) != 0 || !generations_.waiting_batches().empty();
  generations_.absorb_islands(pause);
}

// Stacks have no load barrier, so their targets move now. They are scanned later, and so are the
// islands. The pins come first, so that no other path gets to a pinned object.
void EvacuationCycle::evacuate_roots(Pause& pause) {
  FromSpace& from = shared_.from;
  BufferWriter grey{shared_.grey};
  const Unmovable unmovable{toolkit_.regions, toolkit_.world.globals(), from.collection_set(),
                            true};
  for (const RegionIndex region : unmovable.regions_to_retain()) from.retain(region);
  for (const Address object : unmovable.others()) {
    Header header = load_header(object);
    if (!header.is_forwarded() && from.self_forward(object, header)) grey.add(pack(object));
  }
  toolkit_.regions.islands().for_each([&](Address island) { grey.add(pack(island)); });
  grey.flush();

  const RootSet roots = pause.roots(RootScope::recent);
  for (std::size_t piece = 0; piece < roots.pieces(); ++piece)
    roots.for_each_in(piece, [&](Ref& root) { healing_.heal_root(root); });
  Healing::hand_in(*running_mutator());
  pause.record().stack_roots += roots.stack_slots();
}

void EvacuationCycle::retire_log(Pause& pause) {
  pause.flush_log();
  generations_.remembered().flush_young();
  for (auto& buffer : toolkit_.barrier.slots().take_all())
    shared_.retired_log.push(std::move(buffer));
}

EvacuationCycle::Result EvacuationCycle::conclude(Pause& pause) {
  const EvacuationTotals& totals = shared_.totals;
  const FromSpace::Outcome outcome = shared_.from.take_outcome();
  PauseRecord& record = pause.record();
  totals.report(record);
  if (!shared_.batch_slots.empty()) record.kind = PauseKind::mixed;
  record.young_bytes = outcome.young_bytes;
  record.young_survived_bytes = std::min(
      record.copied_bytes - record.old_copied_bytes + record.failed_bytes, outcome.young_bytes);
  record.promoted_bytes = totals.promoted();
  record.remembered_slots = shared_.visited_slots;
  record.global_roots = shared_.visited_globals;
  record.old_regions_freed = outcome.old_regions_freed;
  record.humongous_regions_freed = outcome.humongous_regions_freed;
  record.references_cleared = references_cleared_;
  generations_.remembered().flush_young();
  enter(Stage::idle);
  return {totals, early_bytes_, shared_.record};
}

}  // namespace tessera::internals::concurrent
