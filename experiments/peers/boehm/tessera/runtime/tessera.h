#pragma once

// The part of Tessera's C API that the Scheme interpreter uses, on Boehm's collector. With this
// folder first on the include path, the same sources build against it.
//
// It is laid out as an implementer who wanted speed from that collector would do it. A reference is
// a pointer. A record of up to two words has no header, since its tag is in the pointer's low bits.
// Allocation pops a free list of the thread's own, inline, and stores have no barrier. Objects with
// no pointers are atomic, so the collector neither scans them nor watches their pages.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// NOLINTBEGIN(modernize-*): this is C

#ifdef __cplusplus
extern "C" {
#endif

#define TESSERA_INLINE static inline __attribute__((always_inline))

typedef uintptr_t tessera_ref;
typedef intptr_t tessera_int;

#define TESSERA_NULL ((tessera_ref)0)
#define TESSERA_INT_MAX (INTPTR_MAX / 2)
#define TESSERA_INT_MIN (-TESSERA_INT_MAX - 1)
#define TESSERA_FOREVER INT64_MAX
#define TESSERA_FIELD(type, member) {#member, offsetof(type, member)}

enum { TESSERA_TAG_STRING = 1, TESSERA_TAG_EPHEMERON = 4, TESSERA_FIRST_TAG = 16 };
enum { TESSERA_MAX_INITIAL_VALUES = 4096 };
enum { BOEHM_GRANULE = 16, BOEHM_LISTS = 25 };

typedef enum tessera_status {
  TESSERA_OK,
  TESSERA_OUT_OF_MEMORY,
  TESSERA_BAD_CONFIGURATION,
  TESSERA_INVALID_ARGUMENT,
  TESSERA_WRONG_STATE,
  TESSERA_TIMED_OUT,
} tessera_status;

typedef enum tessera_collection { TESSERA_COLLECT_YOUNG, TESSERA_COLLECT_FULL } tessera_collection;

typedef struct tessera_heap tessera_heap;
typedef struct tessera_scanner tessera_scanner;
typedef struct tessera_visitor tessera_visitor;
typedef struct tessera_global tessera_global;
typedef struct tessera_listener tessera_listener;

typedef struct tessera_thread {
  tessera_ref* free_lists[BOEHM_LISTS];  // by granules
  tessera_ref* atomic_free_lists[BOEHM_LISTS];
  tessera_scanner* scanner;  // for the atomic lists
  tessera_ref* roots_top;
  tessera_ref roots[2 * TESSERA_MAX_INITIAL_VALUES];
} tessera_thread;

typedef void (*tessera_finalizer)(tessera_thread* thread, tessera_ref object, void* data);
typedef void (*tessera_scan)(tessera_visitor* visitor, void* data);

typedef struct tessera_field {
  const char* name;
  size_t offset;
} tessera_field;

typedef struct tessera_record_description {
  const char* name;
  unsigned tag;
  size_t size;
  const tessera_field* slots;
  size_t slot_count;
  tessera_finalizer finalizer;
  void* finalizer_data;
} tessera_record_description;

typedef struct tessera_record_type {
  tessera_ref low_bits;
  bool has_pointers;
  tessera_finalizer finalizer;
} tessera_record_type;

typedef struct tessera_array_type {
  unsigned tag, element_size;
} tessera_array_type;

typedef struct tessera_delay {
  bool is_pause;
  int64_t duration;
} tessera_delay;

extern unsigned char boehm_record_tags[BOEHM_GRANULE];
extern bool boehm_wants_stop;

/// These two keep the values alive meanwhile. The first gives zeroed memory for a large object,
/// and the second fills an empty free list, unless memory has run out.
tessera_ref* boehm_allocate(tessera_thread* thread, size_t bytes, bool has_pointers,
                            const tessera_ref* values, size_t count);
void boehm_refill(tessera_thread* thread, size_t granules, bool has_pointers,
                  const tessera_ref* values, size_t count);
void boehm_finalize_later(tessera_thread* thread, tessera_ref object, tessera_finalizer finalizer);

tessera_status tessera_last_status(void);
const char* tessera_last_message(void);
tessera_status tessera_heap_create(const char* flags, tessera_heap** heap);
tessera_status tessera_attach(tessera_heap* heap, const char* name, tessera_thread** thread);
void tessera_detach(tessera_thread* thread);
void tessera_enter_blocking(tessera_thread* thread);
void tessera_leave_blocking(tessera_thread* thread);
tessera_status tessera_collect(tessera_thread* thread, tessera_collection collection);
tessera_status tessera_wait_for_finalizers(tessera_thread* thread, int64_t timeout);
tessera_status tessera_add_listener(tessera_heap* heap,
                                    void (*on_delay)(const tessera_delay*, void*), void* data,
                                    tessera_listener** listener);
tessera_status tessera_add_scanner(tessera_thread* thread, const char* name, tessera_scan scan,
                                   void* data, tessera_scanner** scanner);
void tessera_remove_scanner(tessera_scanner* scanner);
void tessera_visit(tessera_visitor* visitor, tessera_ref* slots, size_t count);
void tessera_visit_stack(tessera_visitor* visitor, tessera_ref* slots, size_t count,
                         size_t unchanged);
tessera_status tessera_global_create(tessera_thread* thread, tessera_ref value,
                                     tessera_global** global);
void tessera_global_destroy(tessera_global* global);
tessera_ref tessera_global_get(const tessera_global* global);

tessera_status tessera_define_record(const tessera_record_description* description,
                                     tessera_record_type* type);
tessera_status tessera_define_reference_array(const char* name, unsigned tag,
                                              tessera_array_type* type);
tessera_status tessera_define_data_array(const char* name, unsigned tag, size_t element_size,
                                         tessera_array_type* type);
tessera_ref tessera_clone(tessera_thread* thread, tessera_ref array);
tessera_status tessera_copy(tessera_thread* thread, tessera_ref to, size_t to_index,
                            tessera_ref from, size_t from_index, size_t count);
tessera_status tessera_fill(tessera_thread* thread, tessera_ref array, size_t index, size_t count,
                            tessera_ref value);
/// Its strings are never collected.
tessera_ref tessera_intern(tessera_thread* thread, const char* text, size_t length);
/// Boehm's collector has no ephemerons, so this holds its value strongly.
tessera_ref tessera_new_ephemeron(tessera_thread* thread, tessera_ref key, tessera_ref value,
                                  tessera_ref queue);
tessera_ref tessera_reference_get(tessera_ref reference);
tessera_ref tessera_ephemeron_value(tessera_ref ephemeron);
bool tessera_refers_to(tessera_ref reference, tessera_ref target);

tessera_status tessera_monitor_enter(tessera_thread* thread, tessera_ref object);
tessera_status tessera_monitor_exit(tessera_thread* thread, tessera_ref object);
tessera_status tessera_monitor_wait(tessera_thread* thread, tessera_ref object, int64_t timeout);
tessera_status tessera_monitor_notify_all(tessera_thread* thread, tessera_ref object);

// That collector has one heap for the whole process, and knows nothing of memory outside it.
#define tessera_heap_of(thread) ((void)(thread), (tessera_heap*)NULL)
#define tessera_heap_destroy(heap) ((void)(heap))
#define tessera_remove_listener(listener) ((void)(listener))
#define tessera_add_external_memory(thread, bytes) ((void)(thread), (void)(bytes))
#define tessera_remove_external_memory(heap, bytes) ((void)(heap), (void)(bytes))

TESSERA_INLINE bool tessera_is_int(tessera_ref ref) { return (ref & 1) != 0; }
TESSERA_INLINE bool tessera_is_object(tessera_ref ref) { return (ref & 1) == 0 && ref != 0; }
TESSERA_INLINE tessera_ref tessera_from_int(tessera_int n) { return (tessera_ref)n << 1 | 1; }
TESSERA_INLINE uint64_t tessera_identity_hash(tessera_ref value) { return value; }

// NOLINTBEGIN(performance-no-int-to-ptr): a reference is a pointer here
TESSERA_INLINE void* tessera_address(tessera_ref record) {
  return (void*)(record & ~(tessera_ref)15);
}
/// An array's first word has its length, and its tag in the low byte.
TESSERA_INLINE size_t tessera_length(tessera_ref array) { return *(const size_t*)array >> 8; }
TESSERA_INLINE tessera_ref* tessera_slots(tessera_ref array) { return (tessera_ref*)array + 1; }

TESSERA_INLINE unsigned tessera_tag(tessera_ref object) {
  return (object & 15) != 0 ? boehm_record_tags[object & 15] : *(const size_t*)object & 255;
}

TESSERA_INLINE bool tessera_has_record_type(tessera_ref object, tessera_record_type type) {
  return (object & 15) == type.low_bits;
}

TESSERA_INLINE bool tessera_has_array_type(tessera_ref object, tessera_array_type type) {
  return (object & 15) == 0 && (*(const size_t*)object & 255) == type.tag;
}
// NOLINTEND(performance-no-int-to-ptr)

TESSERA_INLINE void* tessera_elements(tessera_ref array, size_t element_size) {
  (void)element_size;
  return tessera_slots(array);
}

TESSERA_INLINE tessera_ref tessera_load(const tessera_ref* slot) {
  return __atomic_load_n(slot, __ATOMIC_ACQUIRE);
}
TESSERA_INLINE void tessera_store(tessera_ref* slot, tessera_ref value) {
  __atomic_store_n(slot, value, __ATOMIC_RELEASE);
}
#define tessera_store_root tessera_store

TESSERA_INLINE tessera_ref* tessera_push_root(tessera_thread* thread, tessera_ref value) {
  *thread->roots_top = value;
  return thread->roots_top++;
}

TESSERA_INLINE tessera_ref tessera_pop_roots(tessera_thread* thread, tessera_ref* slot) {
  return *(thread->roots_top = slot);
}

TESSERA_INLINE bool tessera_should_poll(const tessera_thread* thread) {
  (void)thread;
  return __atomic_load_n(&boehm_wants_stop, __ATOMIC_RELAXED);
}

TESSERA_INLINE void tessera_poll(tessera_thread* thread) {
  if (!tessera_should_poll(thread)) return;
  tessera_enter_blocking(thread);
  tessera_leave_blocking(thread);
}

TESSERA_INLINE tessera_ref** boehm_free_list(tessera_thread* thread, size_t granules,
                                             bool has_pointers) {
  return has_pointers ? &thread->free_lists[granules] : &thread->atomic_free_lists[granules];
}

TESSERA_INLINE tessera_ref* boehm_take(tessera_thread* thread, size_t bytes, bool has_pointers,
                                       const tessera_ref* values, size_t count) {
  const size_t granules = (bytes + BOEHM_GRANULE - 1) / BOEHM_GRANULE;
  if (__builtin_expect(granules >= BOEHM_LISTS, 0))
    return boehm_allocate(thread, bytes, has_pointers, values, count);
  tessera_ref** const list = boehm_free_list(thread, granules, has_pointers);
  if (__builtin_expect(*list == NULL, 0)) {
    boehm_refill(thread, granules, has_pointers, values, count);
    if (*list == NULL) return NULL;
  }
  tessera_ref* const words = *list;
  *list = (tessera_ref*)words[0];  // NOLINT(performance-no-int-to-ptr)
  words[0] = 0;
  // The collector clears only the memory that it will scan.
  if (!has_pointers) __builtin_memset(words, 0, granules * BOEHM_GRANULE);
  return words;
}

TESSERA_INLINE tessera_ref tessera_new_with(tessera_thread* thread, tessera_record_type type,
                                            const tessera_ref* values, size_t count) {
  // The count is a constant, so making a pair does not test its type.
  tessera_ref* const words =
      boehm_take(thread, BOEHM_GRANULE, count != 0 || type.has_pointers, values, count);
  if (words == NULL) return TESSERA_NULL;
  for (size_t i = 0; i < count; ++i) words[i] = values[i];
  return (tessera_ref)words | type.low_bits;
}

TESSERA_INLINE tessera_ref tessera_new(tessera_thread* thread, tessera_record_type type) {
  const tessera_ref record = tessera_new_with(thread, type, NULL, 0);
  if (type.finalizer != NULL && record != TESSERA_NULL)
    boehm_finalize_later(thread, record, type.finalizer);
  return record;
}

TESSERA_INLINE tessera_ref tessera_new_array_with(tessera_thread* thread, tessera_array_type type,
                                                  size_t length, const tessera_ref* values,
                                                  size_t count) {
  if (length > UINT32_MAX) return TESSERA_NULL;
  tessera_ref* const words =
      boehm_take(thread, sizeof(tessera_ref) + length * type.element_size,
                 count != 0 || type.element_size == sizeof(tessera_ref), values, count);
  if (words == NULL) return TESSERA_NULL;
  words[0] = length << 8 | type.tag;
  for (size_t i = 0; i < count; ++i) words[1 + i] = values[i];
  return (tessera_ref)words;
}

TESSERA_INLINE tessera_ref tessera_new_array(tessera_thread* thread, tessera_array_type type,
                                             size_t length) {
  return tessera_new_array_with(thread, type, length, NULL, 0);
}

#ifdef __cplusplus
}
#endif

// NOLINTEND(modernize-*)
