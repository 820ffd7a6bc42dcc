#include <tessera/runtime/c/boundary.hpp>

using namespace tessera::internals;
using namespace tessera::internals::c;

namespace {

const Layout& layout_of_array(tessera_ref array) {
  const Header header = load_header(target_of(object_in(array).ref()));
  const Layout& layout = header.layout();
  if (!layout.is_array()) refuse_type(array, "an array");
  return layout;
}

bool begins_with_slots(TypeId type, std::size_t length, std::size_t count) {
  const Layout& layout = layout_of(type);
  if (layout.is_array()) return layout.shape == Shape::reference_array && count <= length;
  return count <= describe(type)->leading_slots;
}

}  // namespace

tessera_ref tessera_private_new(tessera_thread* thread, uint32_t id, size_t length,
                                const tessera_ref* values, size_t count) {
  return result_of([&] {
    const TypeId type{id};
    require(type != TypeId::none, "this type has not been defined");
    require(count <= TESSERA_MAX_INITIAL_VALUES, "a new object takes 4096 values at most");
    require(count == 0 || begins_with_slots(type, length, count),
            "the new object does not begin with a slot for each value");
    Mutator& m = mutator_of(thread);
    LocalStack::Frame roots{m.state().locals};
    for (const tessera_ref value : std::span{values, count}) {
      checks::can_hold(any(value).ref());
      roots.add(Ref{value});
    }
    const Ref made = m.make_of_type(type, length);
    // With the barrier: a large array starts old, and registering a finalizer may have collected.
    Ref* const slots = &slot_at(target_of(made) + (layout_of(type).is_array() ? sizeof(Word) : 0));
    for (std::size_t i = 0; i < count; ++i) access::store(slots[i], roots[i]);
    return static_cast<tessera_ref>(made);
  });
}

void tessera_private_check(tessera_ref value) { checks::is_current(Ref{value}); }

void tessera_private_barrier(tessera_ref* slot, tessera_ref value) {
  checks::can_store(slot_of(slot), any(value).ref());
  access::before_store(slot_of(slot), Ref{value});
}

tessera_ref tessera_exchange(tessera_ref* slot, tessera_ref value) {
  checks::can_store(slot_of(slot), any(value).ref());
  return static_cast<tessera_ref>(access::exchange(slot_of(slot), Ref{value}));
}

bool tessera_compare_exchange(tessera_ref* slot, tessera_ref* expected, tessera_ref desired) {
  checks::can_store(slot_of(slot), any(desired).ref());
  Ref found{*expected};
  const bool swapped = access::compare_exchange(slot_of(slot), found, Ref{desired});
  *expected = static_cast<tessera_ref>(found);
  return swapped;
}

tessera_ref tessera_clone(tessera_thread* thread, tessera_ref object) {
  return ref_of([&] { return mutator_of(thread).clone(object_in(object)); });
}

tessera_status tessera_copy(tessera_thread* thread, tessera_ref to, size_t to_index,
                            tessera_ref from, size_t from_index, size_t count) {
  return status_of([&] {
    const Layout& target = layout_of_array(to);
    const Layout& source = layout_of_array(from);
    require(target.shape == source.shape && target.element_size == source.element_size &&
                (target.shape != Shape::record_array || &target == &source),
            "the two arrays have different kinds of element");
    // Any type of array will do here, since `copy` goes by the layout.
    const auto to_array = Ptr<String>::from_ref(Ref{to});
    const auto from_array = Ptr<String>::from_ref(Ref{from});
    mutator_of(thread).copy(to_array, to_index, from_array, from_index, count);
  });
}

tessera_status tessera_fill(tessera_thread* thread, tessera_ref array, size_t index, size_t count,
                            tessera_ref value) {
  return status_of([&] {
    if (layout_of_array(array).shape != Shape::reference_array)
      refuse_type(array, "an array of references");
    const auto target = Ptr<ReferenceArray<Object>>::from_ref(Ref{array});
    const Ptr filler = any(value);
    mutator_of(thread).fill(target, index, count, filler);
  });
}

uint64_t tessera_identity_hash(tessera_ref value) {
  return result_of([&] { return identity_hash(any(value)); });
}
