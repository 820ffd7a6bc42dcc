#pragma once

// References that do not keep their targets, and finalization. docs/life-cycle.md has the rules.

#include <tessera/runtime/c/objects.h>

// NOLINTBEGIN(modernize-*): this is C

/// References and their queues are managed objects. `queue` may be TESSERA_NULL, except for a
/// phantom. A target that is a small integer is never cleared.
TESSERA_API tessera_ref tessera_new_queue(tessera_thread* thread);
TESSERA_API tessera_ref tessera_new_soft(tessera_thread* thread, tessera_ref target,
                                         tessera_ref queue);
TESSERA_API tessera_ref tessera_new_weak(tessera_thread* thread, tessera_ref target,
                                         tessera_ref queue);
TESSERA_API tessera_ref tessera_new_phantom(tessera_thread* thread, tessera_ref target,
                                            tessera_ref queue);
/// Keeps its value only while its key is reachable by some other path.
TESSERA_API tessera_ref tessera_new_ephemeron(tessera_thread* thread, tessera_ref key,
                                              tessera_ref value, tessera_ref queue);

/// A record may itself be a reference, as a weak table's entry is. Its struct begins with one of
/// these two: the first for a weak reference or a phantom, and the second for a soft reference.
typedef struct tessera_reference_base {
  tessera_ref private_slots[3];
} tessera_reference_base;

typedef struct tessera_soft_base {
  tessera_reference_base private_base;
  uint64_t private_last_use;
} tessera_soft_base;

/// `kind` is TESSERA_TAG_SOFT, TESSERA_TAG_WEAK or TESSERA_TAG_PHANTOM. The description lists only
/// the slots that come after the base, and has no finalizer.
TESSERA_API tessera_status tessera_define_reference(const tessera_record_description* description,
                                                    unsigned kind, tessera_record_type* type);
/// An object of such a type. The rest of it is zero, and `queue` may be TESSERA_NULL.
TESSERA_API tessera_ref tessera_new_reference(tessera_thread* thread, tessera_record_type type,
                                              tessera_ref target, tessera_ref queue);

/// The target or the key. Null once it is cleared, and always for a phantom.
TESSERA_API tessera_ref tessera_reference_get(tessera_ref reference);
TESSERA_API tessera_ref tessera_ephemeron_value(tessera_ref ephemeron);
/// Unlike a comparison with `get`, this does not keep the target alive during marking.
TESSERA_API bool tessera_refers_to(tessera_ref reference, tessera_ref target);
TESSERA_API tessera_status tessera_reference_clear(tessera_ref reference);
/// Clears and queues it. False if it has no queue, or was queued before.
TESSERA_API bool tessera_reference_enqueue(tessera_ref reference);

/// Both give null if no reference has come.
TESSERA_API tessera_ref tessera_queue_poll(tessera_ref queue);
TESSERA_API tessera_ref tessera_queue_wait(tessera_thread* thread, tessera_ref queue,
                                           int64_t timeout);

/// A weak reference for native code, as weak as a phantom. Any thread may destroy one.
typedef struct tessera_weak_handle tessera_weak_handle;

TESSERA_API tessera_status tessera_weak_handle_create(tessera_thread* thread, tessera_ref target,
                                                      tessera_weak_handle** handle);
TESSERA_API void tessera_weak_handle_destroy(tessera_weak_handle* handle);
TESSERA_API tessera_ref tessera_weak_handle_get(const tessera_weak_handle* handle);

/// Runs `action` on the finalizer thread, once, after `object` has died.
typedef void (*tessera_cleanup)(tessera_thread* thread, void* data);
TESSERA_API tessera_status tessera_register_cleanup(tessera_thread* thread, tessera_ref object,
                                                    tessera_cleanup action, void* data);

/// Waits until the finalizers and cleanup actions that are due have run.
TESSERA_API tessera_status tessera_wait_for_finalizers(tessera_thread* thread, int64_t timeout);
/// Waits for the one that is running, and skips the rest for good. An attached thread must be
/// blocking.
TESSERA_API void tessera_stop_finalizers(tessera_heap* heap);

// NOLINTEND(modernize-*)
