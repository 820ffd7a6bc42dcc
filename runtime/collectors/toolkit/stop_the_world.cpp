#include <tessera/runtime/collectors/toolkit/stop_the_world.hpp>

namespace tessera::internals {

Range StopTheWorld::allocate(MutatorState& self, MemoryRequest request) {
  Range memory = try_allocate(request);
  if (memory.empty() && toolkit.world.safepoints().join_stop(self)) memory = try_allocate(request);
  if (!memory.empty()) return memory;

  Coordinator coordinator{toolkit.world, self};
  memory = try_allocate(request);
  if (!memory.empty()) return memory;
  coordinator.pause(toolkit.cause_of(request), [&](Pause& pause) {
    on_failure(request);
    if (begin_with_part(pause, request)) memory = try_allocate_after_pause(request);
    if (memory.empty()) memory = last_resort(pause, request);
  });
  if (memory.empty()) throw out_of_memory(request);
  return memory;
}

void StopTheWorld::on_long_log(MutatorState& self) {
  Coordinator coordinator{toolkit.world, self};
  if (!toolkit.barrier.is_long()) return;
  coordinator.pause(Cause::long_log, [&](Pause& pause) {
    if (!begin_with_part(pause)) collect_fully(pause);
  });
}

void StopTheWorld::collect(MutatorState& self, Collection collection) {
  Coordinator{toolkit.world, self}.pause(Cause::requested, [&](Pause& pause) {
    if (collection != Collection::young) toolkit.references.tick(pause);
    if (collection != Collection::young || !begin_with_part(pause)) collect_fully(pause);
  });
}

/// False if a full collection must follow.
bool StopTheWorld::begin_with_part(Pause& pause, MemoryRequest waiting) {
  toolkit.references.tick(pause);
  if (toolkit.sizing.is_trace_due() || !collect_part(toolkit.team(pause))) return false;
  end_collection(pause);
  return !Exhaustion::is_nearly_full(room(waiting), toolkit.sizing.bytes());
}

}  // namespace tessera::internals
