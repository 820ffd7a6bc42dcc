#include <algorithm>
#include <cstring>
#include <mutex>
#include <string>
#include <unordered_map>

#include <tessera/experiments/peers/boehm/outside.hpp>

unsigned char boehm_record_tags[BOEHM_GRANULE];

namespace {

tessera_ref& hidden_key_of(tessera_ref ephemeron) { return tessera_slots(ephemeron)[0]; }

}  // namespace

tessera_ref* boehm_allocate(tessera_thread* thread, size_t bytes, bool has_pointers,
                            const tessera_ref* values, size_t count) {
  tessera_ref* const roots = thread->roots_top;
  thread->roots_top = std::copy_n(values, count, roots);
  void* memory = nullptr;
  {
    const Outside outside;
    memory = has_pointers ? GC_MALLOC(bytes) : GC_MALLOC_ATOMIC(bytes);
  }
  tessera_pop_roots(thread, roots);
  if (memory != nullptr && !has_pointers) std::memset(memory, 0, bytes);
  return static_cast<tessera_ref*>(memory);
}

void boehm_refill(tessera_thread* thread, size_t granules, bool has_pointers,
                  const tessera_ref* values, size_t count) {
  tessera_ref* const roots = thread->roots_top;
  thread->roots_top = std::copy_n(values, count, roots);
  {
    // The collector stores the list in place, so no collection can come while only we know of it.
    const Outside outside;
    GC_generic_malloc_many(
        granules * BOEHM_GRANULE, has_pointers ? GC_I_NORMAL : GC_I_PTRFREE,
        reinterpret_cast<void**>(boehm_free_list(thread, granules, has_pointers)));
  }
  tessera_pop_roots(thread, roots);
}

// The collector runs finalizers on whichever thread is calling it.
void boehm_finalize_later(tessera_thread* /*thread*/, tessera_ref object,
                          tessera_finalizer finalizer) {
  const auto run = [](void* address, void* function) {
    tessera_leave_blocking(own_thread);
    reinterpret_cast<tessera_finalizer>(function)(own_thread,
                                                  reinterpret_cast<tessera_ref>(address), nullptr);
    tessera_enter_blocking(own_thread);
  };
  const Outside outside;
  GC_register_finalizer_no_order(tessera_address(object), run, reinterpret_cast<void*>(finalizer),
                                 nullptr, nullptr);
}

tessera_status tessera_define_record(const tessera_record_description* description,
                                     tessera_record_type* type) {
  static tessera_ref low_bits = 0;
  low_bits += 2;
  if (description->size > BOEHM_GRANULE || low_bits >= BOEHM_GRANULE)
    return TESSERA_INVALID_ARGUMENT;
  boehm_record_tags[low_bits] = static_cast<unsigned char>(description->tag);
  *type = {low_bits, description->slot_count != 0, description->finalizer};
  return TESSERA_OK;
}

tessera_status tessera_define_reference_array(const char* name, unsigned tag,
                                              tessera_array_type* type) {
  return tessera_define_data_array(name, tag, sizeof(tessera_ref), type);
}

tessera_status tessera_define_data_array(const char* /*name*/, unsigned tag, size_t element_size,
                                         tessera_array_type* type) {
  *type = {tag, static_cast<unsigned>(element_size)};
  return TESSERA_OK;
}

// These three are for arrays of references.
tessera_ref tessera_clone(tessera_thread* thread, tessera_ref array) {
  const size_t length = tessera_length(array);
  const tessera_ref copy =
      tessera_new_array(thread, {tessera_tag(array), sizeof(tessera_ref)}, length);
  if (copy != TESSERA_NULL) tessera_copy(thread, copy, 0, array, 0, length);
  return copy;
}

tessera_status tessera_copy(tessera_thread* /*thread*/, tessera_ref to, size_t to_index,
                            tessera_ref from, size_t from_index, size_t count) {
  std::memmove(tessera_slots(to) + to_index, tessera_slots(from) + from_index,
               count * sizeof(tessera_ref));
  return TESSERA_OK;
}

tessera_status tessera_fill(tessera_thread* /*thread*/, tessera_ref array, size_t index,
                            size_t count, tessera_ref value) {
  std::fill_n(tessera_slots(array) + index, count, value);
  return TESSERA_OK;
}

tessera_ref tessera_intern(tessera_thread* /*thread*/, const char* text, size_t length) {
  static std::mutex strings_mutex;
  static auto& strings = *new std::unordered_map<std::string, tessera_ref>;  // threads outlast main
  const std::string key{text, length};
  {
    const std::scoped_lock lock{strings_mutex};
    if (const auto found = strings.find(key); found != strings.end()) return found->second;
  }
  tessera_ref* words = nullptr;
  {
    const Outside outside;
    words = static_cast<tessera_ref*>(GC_MALLOC_ATOMIC_UNCOLLECTABLE(sizeof(tessera_ref) + length));
  }
  if (words == nullptr) return TESSERA_NULL;
  words[0] = length << 8 | TESSERA_TAG_STRING;
  key.copy(reinterpret_cast<char*>(words + 1), length);
  const std::scoped_lock lock{strings_mutex};
  return strings.try_emplace(key, reinterpret_cast<tessera_ref>(words)).first->second;
}

tessera_ref tessera_new_ephemeron(tessera_thread* thread, tessera_ref key, tessera_ref value,
                                  tessera_ref /*queue*/) {
  const tessera_ref values[] = {key, value};
  const tessera_ref ephemeron =
      tessera_new_array_with(thread, {TESSERA_TAG_EPHEMERON, sizeof(tessera_ref)}, 2, values, 2);
  if (ephemeron == TESSERA_NULL) return TESSERA_NULL;
  hidden_key_of(ephemeron) = ~key;
  if (!tessera_is_object(key)) return ephemeron;
  const Outside outside;
  GC_general_register_disappearing_link(reinterpret_cast<void**>(&hidden_key_of(ephemeron)),
                                        tessera_address(key));
  return ephemeron;
}

// Links are cleared after the threads have resumed, under the collector's lock.
tessera_ref tessera_reference_get(tessera_ref reference) {
  const auto reveal = [](void* link) {
    const tessera_ref hidden = *static_cast<tessera_ref*>(link);
    return reinterpret_cast<void*>(hidden == 0 ? 0 : ~hidden);  // NOLINT(performance-no-int-to-ptr)
  };
  const Outside outside;
  return reinterpret_cast<tessera_ref>(GC_call_with_alloc_lock(reveal, &hidden_key_of(reference)));
}

tessera_ref tessera_ephemeron_value(tessera_ref ephemeron) { return tessera_slots(ephemeron)[1]; }

bool tessera_refers_to(tessera_ref reference, tessera_ref target) {
  return tessera_load(&hidden_key_of(reference)) == (target == TESSERA_NULL ? 0 : ~target);
}
