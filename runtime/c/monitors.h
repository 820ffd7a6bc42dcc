#pragma once

// Reentrant monitors on objects. Entering and waiting block as they need to, and so may collect.

#include <tessera/runtime/c/basics.h>

TESSERA_API tessera_status tessera_monitor_enter(tessera_thread* thread, tessera_ref object);
TESSERA_API tessera_status tessera_monitor_exit(tessera_thread* thread, tessera_ref object);
/// Leaves the monitor until notified, and then enters it again, even after TESSERA_TIMED_OUT.
TESSERA_API tessera_status tessera_monitor_wait(tessera_thread* thread, tessera_ref object,
                                                int64_t timeout);
TESSERA_API tessera_status tessera_monitor_notify(tessera_thread* thread, tessera_ref object);
TESSERA_API tessera_status tessera_monitor_notify_all(tessera_thread* thread, tessera_ref object);
