#include <tessera/runtime/collectors/toolkit/stop_the_world.hpp>
#include <tessera/runtime/collectors/toolkit/verifier.hpp>

namespace tessera {

StopTheWorld::StopTheWorld(Toolkit& tools) : toolkit{tools}, regions{tools.regions} {
  tools.world.logs().slot_limit = tools.most_logged_slots();
}

// Each remedy ends with an attempt inside the pause, where no other thread can take what it freed.
Range StopTheWorld::allocate(MutatorState& self, MemoryRequest request) {
  Range memory = try_allocate(request);
  if (memory.empty() && toolkit.world.safepoints().join_stop(self)) memory = try_allocate(request);
  if (!memory.empty()) return memory;
  Coordinator coordinator{toolkit.world, self};
  memory = try_allocate(request);
  if (!memory.empty()) return memory;

  run_pause(coordinator, toolkit.cause_of(request), [&](Pause& pause) {
    pause.await_bytes(request.needed);
    on_failure(request);
    if (run_part(pause, request)) memory = try_allocate(request);
    for (const bool is_last_chance : {false, true}) {
      if (!memory.empty()) return;
      run_full(pause, request, is_last_chance);
      request.is_last_chance = is_last_chance;
      if (exhaustion_.is_hopeless()) continue;
      memory = toolkit.sizing.allocate_or_grow(
          request.needed, [&] { after_sizing(request); }, [&] { return try_allocate(request); });
    }
  });
  if (memory.empty())
    throw exhaustion_.error(regions, request.needed, live_bytes_, shortage_note());
  return memory;
}

void StopTheWorld::on_long_log(MutatorState& self) {
  Coordinator coordinator{toolkit.world, self};
  if (!toolkit.world.logs().is_long()) return;
  run_pause(coordinator, Cause::long_log, [&](Pause& pause) {
    if (!run_part(pause)) run_full(pause);
  });
}

void StopTheWorld::collect(MutatorState& self, Collection collection) {
  Coordinator coordinator{toolkit.world, self};
  run_pause(coordinator, Cause::requested, [&](Pause& pause) {
    if (collection != Collection::young || !run_part(pause)) run_full(pause);
  });
}

void StopTheWorld::verify(Pause& pause) { verify_heap(regions, pause); }

std::size_t StopTheWorld::room(MemoryRequest /*request*/) {
  return regions.count(RegionKind::free) * toolkit.geometry.region_size();
}

Range StopTheWorld::take_from(Space& space, MemoryRequest request, std::size_t keep_free) {
  return toolkit.geometry.is_humongous(request.needed)
             ? regions.take_humongous(request.needed, keep_free)
             : space.take(request, {.keep_free = keep_free});
}

void StopTheWorld::run_pause(Coordinator& coordinator, Cause cause,
                             const std::function<void(Pause&)>& work) {
  coordinator.pause(cause, [&](Pause& pause) {
    toolkit.references.tick();
    work(pause);
    StoreLogs& logs = toolkit.world.logs();
    logs.slot_limit = logs.slots.length() + toolkit.most_logged_slots();
  });
}

bool StopTheWorld::run_part(Pause& pause, MemoryRequest waiting) {
  return !toolkit.sizing.is_trace_due() && collect_part(toolkit.team(pause)) &&
         !Exhaustion::is_nearly_full(room(waiting), toolkit.sizing.bytes());
}

void StopTheWorld::run_full(Pause& pause, MemoryRequest waiting, bool is_last_chance) {
  References& references = toolkit.references;
  const std::uint64_t cutoff =
      is_last_chance ? SoftPolicy::kKeepNone : references.soft_policy().cutoff();
  regions.dissolve_islands();
  const Survivors survivors = collect_all(toolkit.team(pause), {cutoff, waiting, is_last_chance});
  pause.phase("unload", [&] { references.tidy(); });

  pause.record().kind = PauseKind::full;
  pause.record().live_bytes = live_bytes_ = survivors.live_bytes;
  toolkit.sizing.after_trace(footprint(live_bytes_), room(waiting),
                             Clock::now() - pause.record().start);
  after_sizing(waiting);
  const std::size_t room_to_limit = room(waiting) + toolkit.sizing.bytes_to_limit();
  references.soft_policy().after_trace(static_cast<double>(room_to_limit),
                                       survivors.oldest_soft_kept);
  exhaustion_.after_collection(room_to_limit, toolkit.sizing.limit());
}

}  // namespace tessera
