#pragma once

// Types, allocation, loads and stores.

#include <tessera/barriers/loads/load_barrier.h>
#include <tessera/runtime/c/basics.h>

// NOLINTBEGIN(modernize-*): this is C

/// A type's tag is a number of your choice to switch on: 0 if you need none, or from
/// TESSERA_FIRST_TAG to 255. Types may share one. The runtime's own objects have those below.
enum {
  TESSERA_TAG_OTHER,
  TESSERA_TAG_STRING,
  TESSERA_TAG_SOFT,
  TESSERA_TAG_WEAK,
  TESSERA_TAG_EPHEMERON,
  TESSERA_TAG_PHANTOM,
  TESSERA_TAG_QUEUE,
  TESSERA_TAG_LOADER,
  TESSERA_TAG_CLASS,
  TESSERA_FIRST_TAG = 16,
};

/// Runs on the finalizer thread. `object` is no root: push it before any call that may collect.
typedef void (*tessera_finalizer)(tessera_thread* thread, tessera_ref object, void* data);

typedef struct tessera_field {
  const char* name;
  size_t offset;
} tessera_field;

/// The entry for a `tessera_ref` member of a struct.
#define TESSERA_FIELD(type, member) {#member, offsetof(type, member)}

/// One entry for an array of `tessera_ref`s in a struct, and one for a member of each struct in an
/// array. A member of a struct within the struct needs neither: TESSERA_FIELD(Node, entry.key).
#define TESSERA_FIELD_ARRAY(type, array) TESSERA_PRIVATE_EACH(type, array, #array "[]", array[0])
#define TESSERA_FIELD_OF_EACH(type, array, member) \
  TESSERA_PRIVATE_EACH(type, array, #array "[]." #member, array[0].member)

/// In place of an offset: `count` slots, `stride` bytes apart. Each is named with its index in
/// "[]".
#define TESSERA_REPEATED(offset, count, stride) \
  ((size_t)(offset) | (size_t)(count) << 20 | (size_t)(stride) << 40)

#define TESSERA_PRIVATE_EACH(type, array, name, first)                              \
  {name, TESSERA_REPEATED(offsetof(type, first),                                    \
                          sizeof(((type*)0)->array) / sizeof(((type*)0)->array[0]), \
                          sizeof(((type*)0)->array[0]))}

typedef struct tessera_record_description {
  const char* name;
  unsigned tag;
  size_t size;  // of the struct: 16 KiB at most, and aligned to no more than 8 bytes
  const tessera_field* slots;
  size_t slot_count;
  tessera_finalizer finalizer;  // or null
  void* finalizer_data;
} tessera_record_description;

/// A type serves every heap, and lasts as long as the process. `private_size` is its size plus one.
/// It is zero for a type that is undefined or has a finalizer, which sends each allocation down the
/// slow path.
typedef struct tessera_record_type {
  uint32_t private_id;
  uint16_t private_size;
  uint16_t private_leading_slots;
} tessera_record_type;

typedef struct tessera_array_type {
  uint32_t private_id;
  uint32_t private_size;
  uint32_t private_element_size;
  bool private_has_slots;
} tessera_array_type;

TESSERA_API tessera_status tessera_define_record(const tessera_record_description* description,
                                                 tessera_record_type* type);
TESSERA_API tessera_status tessera_define_reference_array(const char* name, unsigned tag,
                                                          tessera_array_type* type);
TESSERA_API tessera_status tessera_define_data_array(const char* name, unsigned tag,
                                                     size_t element_size, tessera_array_type* type);
/// An array whose elements are structs with slots. The description is of one, and has no finalizer.
TESSERA_API tessera_status tessera_define_record_array(const tessera_record_description* element,
                                                       tessera_array_type* type);

#if TESSERA_PRIVATE_HAS_LOAD_BARRIER
#define TESSERA_PRIVATE_BASE tessera_private_guarded_base
#define TESSERA_PRIVATE_LOG_BITS (*tessera_private_own_log_bits)
#else
#define TESSERA_PRIVATE_BASE tessera_private_base
#define TESSERA_PRIVATE_LOG_BITS tessera_private_log_bits
#endif

TESSERA_API char* TESSERA_PRIVATE_BASE;
TESSERA_API uintptr_t tessera_private_log_bits;
TESSERA_API unsigned char tessera_private_tags[];
enum { TESSERA_PRIVATE_TYPE_SHIFT = 8, TESSERA_PRIVATE_PREFETCH = 4096 };

/// The struct of a record.
TESSERA_INLINE void* tessera_address(tessera_ref object) {
  if (TESSERA_CHECKED) tessera_private_check(object);
  return TESSERA_PRIVATE_BASE + (size_t)object * 4;
}

TESSERA_INLINE uint32_t tessera_private_id_of(tessera_ref object) {
  const tessera_ref* const header = (const tessera_ref*)tessera_address(object) - 1;
  // Beside the program, a collector may change the header's other bits.
  const tessera_ref bits =
      TESSERA_PRIVATE_HAS_LOAD_BARRIER ? __atomic_load_n(header, __ATOMIC_RELAXED) : *header;
  return (uint32_t)(bits >> TESSERA_PRIVATE_TYPE_SHIFT);
}

/// The value must be an object, as for the two tests of type: ask tessera_is_object first.
TESSERA_INLINE unsigned tessera_tag(tessera_ref object) {
  return tessera_private_tags[tessera_private_id_of(object)];
}

/// To test an object for one type, these are quicker than its tag.
TESSERA_INLINE bool tessera_has_record_type(tessera_ref object, tessera_record_type type) {
  return tessera_private_id_of(object) == type.private_id;
}

TESSERA_INLINE bool tessera_has_array_type(tessera_ref object, tessera_array_type type) {
  return tessera_private_id_of(object) == type.private_id;
}

/// Of an array.
TESSERA_INLINE size_t tessera_length(tessera_ref array) {
  return *(const tessera_ref*)tessera_address(array);
}

/// Of an array of references.
TESSERA_INLINE tessera_ref* tessera_slots(tessera_ref array) {
  return (tessera_ref*)tessera_address(array) + 1;
}

/// Of an array of data or of records.
TESSERA_INLINE void* tessera_elements(tessera_ref array, size_t element_size) {
  return (char*)tessera_address(array) + (element_size % 8 == 0 ? 8 : sizeof(tessera_ref));
}

/// Every access to a slot of an object is a load, a store or an exchange of this API. Loads acquire
/// and stores release.
TESSERA_INLINE tessera_ref tessera_load(const tessera_ref* slot) {
  return tessera_private_after_load(slot, __atomic_load_n(slot, __ATOMIC_ACQUIRE));
}

TESSERA_API void tessera_private_barrier(tessera_ref* slot, tessera_ref value);

TESSERA_INLINE void tessera_store(tessera_ref* slot, tessera_ref value) {
  // Under either barrier, only a slot whose log bit is set needs any work.
  const uintptr_t bit = (uintptr_t)slot / sizeof(tessera_ref);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the table's address is biased
  const uint8_t* const entry = (const uint8_t*)(TESSERA_PRIVATE_LOG_BITS + bit / 8);
  if (TESSERA_CHECKED || TESSERA_UNLIKELY(__atomic_load_n(entry, __ATOMIC_ACQUIRE) >> bit % 8 & 1))
    tessera_private_barrier(slot, value);
  __atomic_store_n(slot, value, __ATOMIC_RELEASE);
}

/// These two are sequentially consistent. On failure, `expected` becomes the value that was found.
TESSERA_API tessera_ref tessera_exchange(tessera_ref* slot, tessera_ref value);
TESSERA_API bool tessera_compare_exchange(tessera_ref* slot, tessera_ref* expected,
                                          tessera_ref desired);

/// The most values that an allocation takes.
enum { TESSERA_MAX_INITIAL_VALUES = 4096 };

TESSERA_API tessera_ref tessera_private_new(tessera_thread* thread, uint32_t id, size_t length,
                                            const tessera_ref* values, size_t count);

TESSERA_INLINE bool tessera_private_fits(const tessera_thread* thread, size_t size) {
  return !TESSERA_CHECKED &&
         *thread->private_cursor + size <= __atomic_load_n(thread->private_limit, __ATOMIC_RELAXED);
}

TESSERA_INLINE tessera_ref tessera_private_bump(tessera_thread* thread, uint32_t id, size_t size,
                                                tessera_ref** payload) {
  const size_t address = *thread->private_cursor;
  *thread->private_cursor = address + size;
  *payload = (tessera_ref*)(TESSERA_PRIVATE_BASE + address);
  (*payload)[-1] = (tessera_ref)id << TESSERA_PRIVATE_TYPE_SHIFT;
  __builtin_prefetch((char*)*payload + TESSERA_PRIVATE_PREFETCH);
  if ((tessera_ref)(address / 4) == 0) __builtin_unreachable();
  return (tessera_ref)(address / 4);
}

/// A record that begins with `count` slots, which get the values. The rest of it is zero. The
/// values need not be roots, and need no tessera_store.
TESSERA_INLINE tessera_ref tessera_new_with(tessera_thread* thread, tessera_record_type type,
                                            const tessera_ref* values, size_t count) {
  const size_t size = (uint32_t)type.private_size - 1;
  if (TESSERA_UNLIKELY(!tessera_private_fits(thread, size) || count > type.private_leading_slots))
    return tessera_private_new(thread, type.private_id, 0, values, count);
  tessera_ref* payload;
  const tessera_ref object = tessera_private_bump(thread, type.private_id, size, &payload);
  for (size_t i = 0; i < count; ++i) payload[i] = values[i];
  return object;
}

TESSERA_INLINE tessera_ref tessera_new(tessera_thread* thread, tessera_record_type type) {
  return tessera_new_with(thread, type, NULL, 0);
}

/// Likewise, an array of references whose first `count` elements get the values. `count` is
/// TESSERA_MAX_INITIAL_VALUES at most.
TESSERA_INLINE tessera_ref tessera_new_array_with(tessera_thread* thread, tessera_array_type type,
                                                  size_t length, const tessera_ref* values,
                                                  size_t count) {
  const size_t size =
      ((uint32_t)(type.private_size - 1) + length * type.private_element_size + 7) / 8 * 8;
  if (TESSERA_UNLIKELY(length > UINT16_MAX || count > length ||
                       (count != 0 && !type.private_has_slots) ||
                       size >= thread->private_large_array || !tessera_private_fits(thread, size)))
    return tessera_private_new(thread, type.private_id, length, values, count);
  tessera_ref* payload;
  const tessera_ref array = tessera_private_bump(thread, type.private_id, size, &payload);
  payload[0] = (tessera_ref)length;
  for (size_t i = 0; i < count; ++i) payload[1 + i] = values[i];
  return array;
}

/// An array of zeroes or nulls.
TESSERA_INLINE tessera_ref tessera_new_array(tessera_thread* thread, tessera_array_type type,
                                             size_t length) {
  return tessera_new_array_with(thread, type, length, NULL, 0);
}

/// A shallow copy of a record or an array.
TESSERA_API tessera_ref tessera_clone(tessera_thread* thread, tessera_ref object);

/// Like memmove, between two arrays with the same kind of element. It polls as it goes.
TESSERA_API tessera_status tessera_copy(tessera_thread* thread, tessera_ref to, size_t to_index,
                                        tessera_ref from, size_t from_index, size_t count);
/// For an array of references. It polls as it goes.
TESSERA_API tessera_status tessera_fill(tessera_thread* thread, tessera_ref array, size_t index,
                                        size_t count, tessera_ref value);

/// The same for an object's whole life, and different for each object of a heap. It can fail only
/// if malloc does, and is then zero.
TESSERA_API uint64_t tessera_identity_hash(tessera_ref value);
/// Null for what is no object.
TESSERA_API const char* tessera_type_name(tessera_ref value);

// NOLINTEND(modernize-*)
