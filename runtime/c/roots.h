#pragma once

// Four ways to keep an object alive from outside the heap. None of these functions collects,
// although they take the thread.

#include <tessera/runtime/c/basics.h>

// NOLINTBEGIN(modernize-*): this is C

TESSERA_API __attribute__((noreturn)) void tessera_private_too_many_roots(void);

/// Each thread has a stack of roots for C functions. This gives a slot on it, which you read and
/// write directly, and which the collector keeps up to date.
TESSERA_INLINE tessera_ref* tessera_push_root(tessera_thread* thread, tessera_ref value) {
  if (TESSERA_CHECKED) tessera_private_check(value);
  tessera_ref* const slot = *thread->private_roots_top;
  if (TESSERA_UNLIKELY(slot == thread->private_roots_end)) tessera_private_too_many_roots();
  *slot = value;
  *thread->private_roots_top = slot + 1;
  return slot;
}

/// Pops this slot and all newer ones, so one call tidies up after a longjmp. Gives what it held.
TESSERA_INLINE tessera_ref tessera_pop_roots(tessera_thread* thread, tessera_ref* slot) {
  *thread->private_roots_top = slot;
  return *slot;
}

/// A scanner makes roots of your own stacks and tables. Each pause calls it once, on any thread,
/// while all attached threads stand still. It calls tessera_visit, and nothing else of this API.
typedef struct tessera_scanner tessera_scanner;
typedef struct tessera_visitor tessera_visitor;
typedef void (*tessera_scan)(tessera_visitor* visitor, void* data);

/// The name is what tessera_why_alive calls these roots.
TESSERA_API tessera_status tessera_add_scanner(tessera_thread* thread, const char* name,
                                               tessera_scan scan, void* data,
                                               tessera_scanner** scanner);
/// For any thread that is not running in another heap. The scanner is not called once this returns.
TESSERA_API void tessera_remove_scanner(tessera_scanner* scanner);

/// Each slot holds null, a small integer or an object, and the collector may rewrite it until the
/// pause ends. None may lie in the heap. Naming a slot twice does no harm.
TESSERA_API void tessera_visit(tessera_visitor* visitor, tessera_ref* slots, size_t count);

/// The same, with a promise: the first `unchanged` slots have not been written since the last call
/// of this scanner, if that named a stack at this address. A young pause then skips most of them.
TESSERA_API void tessera_visit_stack(tessera_visitor* visitor, tessera_ref* slots, size_t count,
                                     size_t unchanged);

/// A scanned slot needs no barrier, and plain assignment will do. For one that threads share, this
/// publishes the object to whoever reads it with tessera_load.
TESSERA_INLINE void tessera_store_root(tessera_ref* slot, tessera_ref value) {
  __atomic_store_n(slot, value, __ATOMIC_RELEASE);
}

/// A root that any attached thread may read and write, and any thread at all may destroy. A young
/// pause visits only those that have changed.
typedef struct tessera_global tessera_global;

TESSERA_API tessera_status tessera_global_create(tessera_thread* thread, tessera_ref value,
                                                 tessera_global** global);
TESSERA_API void tessera_global_destroy(tessera_global* global);
TESSERA_API tessera_ref tessera_global_get(const tessera_global* global);
TESSERA_API void tessera_global_set(tessera_global* global, tessera_ref value);

/// A root that keeps its object where it is, so that its address stays good, also while blocking.
typedef struct tessera_pin tessera_pin;

TESSERA_API tessera_status tessera_pin_create(tessera_thread* thread, tessera_ref object,
                                              tessera_pin** pin);
TESSERA_API void tessera_pin_destroy(tessera_pin* pin);

// NOLINTEND(modernize-*)
