#pragma once

// What a heap holds and what it does.

#include <tessera/runtime/c/basics.h>

// NOLINTBEGIN(modernize-*): this is C

typedef struct tessera_statistics {
  size_t used_bytes;      // in regions that hold objects, dead or alive
  size_t size_bytes;      // what the heap may fill before it collects or grows
  size_t bound_bytes;     // what it may grow to
  size_t touched_bytes;   // what has been used, and not given back to the system since
  size_t external_bytes;  // what the host has reported
  size_t region_bytes;
  uint64_t finalizers_queued;
  uint64_t finalizers_run;
  uint64_t classes_loaded;
  uint64_t classes_unloaded;
} tessera_statistics;

/// For any thread.
TESSERA_API tessera_statistics tessera_heap_statistics(const tessera_heap* heap);

/// A pause stops every thread, and a stall holds up one. docs/events.md has the kinds.
typedef struct tessera_delay {
  bool is_pause;
  const char* kind;
  int64_t start;
  int64_t duration;
} tessera_delay;

/// A listener hears of each delay after it has ended, one at a time and on any thread. It must be
/// quick, and must not call this API.
typedef struct tessera_listener tessera_listener;
typedef void (*tessera_on_delay)(const tessera_delay* delay, void* data);

TESSERA_API tessera_status tessera_add_listener(tessera_heap* heap, tessera_on_delay on_delay,
                                                void* data, tessera_listener** listener);
TESSERA_API void tessera_remove_listener(tessera_listener* listener);

/// Stops the world, and gives a shortest path from a root, as text for you to `free`. It is empty
/// for garbage.
TESSERA_API tessera_status tessera_why_alive(tessera_thread* thread, tessera_ref object,
                                             char** text);
/// Likewise a line for each type that has live objects: their bytes, their number and its name.
TESSERA_API tessera_status tessera_live_histogram(tessera_thread* thread, char** text);

/// Likewise writes the live objects to a file in the HPROF format: see docs/leaks.md.
TESSERA_API tessera_status tessera_dump_heap(tessera_thread* thread, const char* path);

/// Records one request of the program, for the laboratory. It does not collect.
TESSERA_API tessera_status tessera_record_request(tessera_thread* thread, int64_t due, int64_t end);
/// The laboratory measures what lies between these two. Any thread may call them.
TESSERA_API tessera_status tessera_end_warmup(tessera_heap* heap);
TESSERA_API tessera_status tessera_end_measurement(tessera_heap* heap);

// NOLINTEND(modernize-*)
