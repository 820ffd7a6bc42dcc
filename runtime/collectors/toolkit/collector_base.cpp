#include <tessera/runtime/collectors/toolkit/collector_base.hpp>
#include <tessera/runtime/collectors/toolkit/verification/verifier.hpp>

namespace tessera::internals {

CollectorBase::CollectorBase(Toolkit& tools) : toolkit{tools}, regions{tools.regions} {
  limit_slot_log();
}

void CollectorBase::verify(Pause& pause) { verify_heap(regions, pause); }

std::size_t CollectorBase::room(MemoryRequest /*request*/) {
  return regions.count(RegionKind::free) * toolkit.geometry.region_size();
}

void CollectorBase::after_growth(MemoryRequest waiting) {
  after_sizing(waiting);
  limit_slot_log();
}

void CollectorBase::limit_slot_log() {
  toolkit.barrier.slot_limit =
      toolkit.barrier.slots().length() + toolkit.sizing.most_logged_slots();
}

void CollectorBase::collect_fully(Pause& pause, MemoryRequest waiting, bool is_last_chance) {
  before_full_collection(pause);
  References& references = toolkit.references;
  const std::uint64_t cutoff =
      is_last_chance ? SoftPolicy::kKeepNone : references.soft_policy().cutoff();
  regions.dissolve_islands();
  const Survivors survivors = collect_all(toolkit.team(pause), {cutoff, waiting, is_last_chance});
  pause.phase("unload", [&] { references.unload(); });
  pause.record().kind = PauseKind::full;
  pause.record().live_bytes = live_bytes_ = survivors.live_bytes;
  after_trace(pause, survivors, waiting, HeapSizer::Trace::in_pause);
  end_collection(pause);
}

void CollectorBase::after_trace(Pause& pause, Survivors survivors, MemoryRequest waiting,
                                HeapSizer::Trace trace, std::size_t reused) {
  HeapSizer& sizing = toolkit.sizing;
  sizing.after_trace(pause, footprint(survivors.live_bytes), room(waiting) + reused,
                     trace_cost(pause, survivors.live_bytes), trace);
  after_sizing(waiting);
  room_after_trace_ = room(waiting);
  toolkit.references.soft_policy().after_trace(
      static_cast<double>(room_after_trace_ + sizing.bytes_to_limit()), survivors.oldest_soft_kept);
  exhaustion_.after_collection(room_with_reserve(waiting) + reused + sizing.bytes_to_limit(),
                               sizing.limit());
}

Range CollectorBase::allocate_or_grow(const Pause& pause, MemoryRequest request,
                                      std::size_t first_step) {
  const auto attempt = [&] { return try_allocate_after_pause(request); };
  if (first_step == 0) return attempt();
  return toolkit.sizing.allocate_or_grow(
      pause, request.needed, [&] { after_growth(request); }, attempt, first_step);
}

// A full collection and a heap of any size, and then the same with no soft reference kept. Each
// attempt is made inside the pause, where no other thread can take what has been freed.
Range CollectorBase::last_resort(Pause& pause, MemoryRequest request) {
  pause.await_bytes(request.needed);
  for (const bool is_last_chance : {false, true}) {
    collect_fully(pause, request, is_last_chance);
    request.is_last_chance |= is_last_chance;
    const Range memory = exhaustion_.is_hopeless()
                             ? Range{}
                             : allocate_or_grow(pause, request, toolkit.options.size);
    // A second pass also frees the pool entries that the first has unlinked.
    const bool may_find_more = !request.is_last_chance ||
                               toolkit.references.soft_policy().kept_any() ||
                               pause.record().references_cleared != 0;
    if (!memory.empty() || !may_find_more) return memory;
  }
  return {};
}

OutOfMemory CollectorBase::out_of_memory(MemoryRequest request) {
  return exhaustion_.error(regions, request.needed, live_bytes_, shortage_note());
}

}  // namespace tessera::internals
