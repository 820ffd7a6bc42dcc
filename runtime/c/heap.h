#pragma once

// Heaps, threads and collections.

#include <tessera/runtime/c/basics.h>

// NOLINTBEGIN(modernize-*): this is C

/// `flags` are those of docs/options.md, such as "--heap 1G --pause-goal 5ms", or null for none.
/// TESSERA_OPTIONS overrides them.
TESSERA_API tessera_status tessera_heap_create(const char* flags, tessera_heap** heap);
/// Its threads, scanners, globals, pins, weak handles and listeners must have gone first, except
/// when the process is about to end: see "The end of a heap" in docs/api.md.
TESSERA_API void tessera_heap_destroy(tessera_heap* heap);

/// Attaches the calling thread. The name appears in events, and may be null.
TESSERA_API tessera_status tessera_attach(tessera_heap* heap, const char* name,
                                          tessera_thread** thread);
TESSERA_API void tessera_detach(tessera_thread* thread);
/// It does not collect.
TESSERA_API tessera_heap* tessera_heap_of(const tessera_thread* thread);

TESSERA_API void tessera_private_poll(tessera_thread* thread);

/// Whether tessera_poll has anything to do. It does not collect, so an interpreter can bring its
/// roots up to date only if it is true.
TESSERA_INLINE bool tessera_should_poll(const tessera_thread* thread) {
  return TESSERA_CHECKED || __atomic_load_n(thread->private_limit, __ATOMIC_RELAXED) == 0;
}

/// Lets a pause go ahead. Long loops that do not allocate must call it.
TESSERA_INLINE void tessera_poll(tessera_thread* thread) {
  if (TESSERA_UNLIKELY(tessera_should_poll(thread))) tessera_private_poll(thread);
}

/// Anything that may wait goes between these two, and must not touch the heap or change a root.
/// Collections go ahead without the thread. They do not nest, and they leave errno as it was.
TESSERA_API void tessera_enter_blocking(tessera_thread* thread);
TESSERA_API void tessera_leave_blocking(tessera_thread* thread);

/// A collector that has no such collection does a full one.
typedef enum tessera_collection {
  TESSERA_COLLECT_YOUNG,
  TESSERA_COLLECT_START_MARKING,
  TESSERA_COLLECT_FINISH_CYCLE,
  TESSERA_COLLECT_CONCURRENT,  // a whole cycle, while the other threads run
  TESSERA_COLLECT_FULL,
} tessera_collection;

TESSERA_API tessera_status tessera_collect(tessera_thread* thread, tessera_collection collection);

/// Memory that managed objects hold outside the heap, which brings collections forward. Adding may
/// wait for finalizers. Any thread may remove.
TESSERA_API tessera_status tessera_add_external_memory(tessera_thread* thread, size_t bytes);
TESSERA_API tessera_status tessera_remove_external_memory(tessera_heap* heap, size_t bytes);

/// Lets heaps that are made from now on have more GC workers than there are cores. It binds every
/// user of oneTBB in the process. Zero takes it back.
TESSERA_API tessera_status tessera_set_worker_limit(unsigned workers);

// NOLINTEND(modernize-*)
