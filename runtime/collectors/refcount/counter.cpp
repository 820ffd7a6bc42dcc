#include <tessera/runtime/collectors/refcount/counting_worker.hpp>

namespace tessera::internals::refcount {

template <Stage Now, class Seed>
void Counter::run(const Team& team, std::string_view phase, Seed seed) {
  team.run(phase, [&](unsigned index) {
    Worker<Now> worker{*this, index};
    toolkit_.pause_work.work_from_seeds(worker.deque(), worker, seed);
    team.account(index, worker.deque());
  });
}

void Counter::begin(const Team& team, bool is_trace, std::uint64_t soft_cutoff) {
  team.pause().flush_log();
  is_trace_ = is_trace;
  toolkit_.pause_discovery.begin({soft_cutoff, is_trace && !toolkit_.options.keep_classes});
  if (!is_trace) return;
  for (BufferQueue* queue :
       {&toolkit_.barrier.slots(), &old_values_.buffers, &holds_, &references_})
    queue->take_all();
  counts_.clear(team);
}

void Counter::increment(const Team& team) {
  last_holds_ = holds_.take_all();
  const RootSet roots = team.pause().roots();
  const LogBuffers logged = toolkit_.barrier.slots().take_all();
  Claimer claimer{roots.pieces() + logged.size()};
  run<Stage::increments>(team, "increment", [&](auto& worker) {
    const auto piece = claimer.claim();
    if (!piece) return false;
    if (*piece < roots.pieces()) {
      roots.for_each_in(*piece, [&](Ref root) { worker.hold(root); });
      return true;
    }
    const auto slots = logged[*piece - roots.pieces()]->entries();
    for (const Word slot : slots) __builtin_prefetch(pointer_to(unpack(slot)));
    for (const Word slot : slots) worker.count(slot_at(unpack(slot)));
    return true;
  });
  team.pause().record().global_roots += roots.globals();
  for (const auto& buffer : logged) team.pause().record().remembered_slots += buffer->size;
}

void Counter::decrement(const Team& team) {
  LogBuffers lost = std::exchange(last_holds_, {});
  std::ranges::move(old_values_.buffers.take_all(), std::back_inserter(lost));
  Claimer claimer{lost.size()};
  run<Stage::decrements>(team, "decrement", [&](auto& worker) {
    const auto piece = claimer.claim();
    if (!piece) return false;
    for (const Word ref : lost[*piece]->entries()) worker.count(Ref{ref});
    return true;
  });
}

void Counter::process_references(const Team& team, ReferenceProcessing& references) {
  Discovery& discovery = toolkit_.pause_discovery;
  const LogBuffers known = references_.take_all();
  if (known.empty()) return;
  // No count changes in this phase, so a Reference that comes back to life later is listed once.
  Claimer claimer{known.size()};
  team.run("find_references", [&](unsigned index) {
    Worker<Stage::weakly_held> worker{*this, index};
    claimer.claim_each([&](std::size_t i) {
      for (const Word packed : known[i]->entries()) {
        const Header header = load_header(unpack(packed));
        if (header.count() != 0 && header.layout().role >= Role::soft)
          worker.discover(unpack(packed));
      }
    });
    worker.deque().share_all();
  });
  run<Stage::weakly_held>(team, "hold_softly_reached",
                          [](auto& worker) { return worker.finder().examine_ephemerons(worker); });
  if (discovery.has_finalizers()) {
    run<Stage::reviving>(team, "revive_finalizable", [](auto& worker) {
      return worker.finder().revive_finalizable(
          [&](Address object) { worker.keep(ref_to(object)); });
    });
  }
  references.process(team, discovery, *this, [&](unsigned /*worker*/, Address slot) {
    // A registration that falls due becomes a plain object, whose slot is counted.
    const Address target = target_of(slot_at(slot));
    if (reach(target) != Reach::strong && load_header(slot).layout().role == Role::finalizer)
      counts_.raise(target);
  });
  for (const auto& buffer : revived_.take_all()) {
    for (const Word object : buffer->entries()) toolkit_.revived.word(unpack(object)) = 0;
  }
}

Reach Counter::reach(Address object) const {
  if (Counts::is_zero(object)) return Reach::none;
  return toolkit_.revived.is_marked(object) ? Reach::through_finalizer : Reach::strong;
}

}  // namespace tessera::internals::refcount
