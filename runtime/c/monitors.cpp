#include <tessera/runtime/c/boundary.hpp>

using namespace tessera::internals;
using namespace tessera::internals::c;

tessera_status tessera_monitor_enter(tessera_thread* thread, tessera_ref object) {
  return status_of([&] { enter_monitor(mutator_of(thread), object_in(object)); });
}

tessera_status tessera_monitor_exit(tessera_thread* thread, tessera_ref object) {
  return status_of([&] { exit_monitor(mutator_of(thread), object_in(object)); });
}

tessera_status tessera_monitor_wait(tessera_thread* thread, tessera_ref object, int64_t timeout) {
  bool was_notified = false;
  const tessera_status status = status_of([&] {
    was_notified = wait_on_monitor(mutator_of(thread), object_in(object), Duration{timeout});
  });
  if (status != TESSERA_OK || was_notified) return status;
  return note_failure(TESSERA_TIMED_OUT, "no notification came in time");
}

tessera_status tessera_monitor_notify(tessera_thread* thread, tessera_ref object) {
  return status_of([&] { notify_one(mutator_of(thread), object_in(object)); });
}

tessera_status tessera_monitor_notify_all(tessera_thread* thread, tessera_ref object) {
  return status_of([&] { notify_all(mutator_of(thread), object_in(object)); });
}
