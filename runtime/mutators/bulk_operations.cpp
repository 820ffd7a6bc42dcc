// Mutator's work on arrays of any length. It goes a chunk at a time and polls in between, so the
// time to reach a safepoint does not grow with the array. Any poll may move the arrays, so each
// chunk finds them again through roots.

#include <fmt/format.h>

#include <tessera/runtime/mutators/mutator.hpp>
#include <tessera/runtime/world/world.hpp>

namespace tessera::internals {
namespace {

constexpr std::size_t kChunkBytes = 64_KiB;

bool starts_old(const World& world, std::size_t array_size) {
  const std::size_t threshold = world.options().pretenure_size;
  return threshold != 0 && array_size >= threshold;
}

const Layout& layout_behind(Ref object) { return load_header(target_of(object)).layout(); }

std::byte* element_of(Ref array, std::size_t index) {
  return pointer_to(array_element(target_of(array), layout_behind(array), index));
}

Ref* slot_of(Ref array, std::size_t index) {
  return reinterpret_cast<Ref*>(element_of(array, index));
}

void check_bounds(Ref array, std::size_t index, std::size_t count) {
  const std::size_t length = array_length(target_of(array));
  if (index <= length && count <= length - index) return;
  throw std::out_of_range{
      fmt::format("{} elements from index {} do not fit an array of {}", count, index, length)};
}

// A huge page can take milliseconds to come, and a pause should not wait for that.
void fault_in(Mutator& mutator, Range memory) {
  RegionTable& regions = mutator.state().world.regions();
  for (Address at = memory.begin; at < memory.end; at = regions.memory().chunk_at(at).end) {
    if (regions.claim_fault(at)) mutator.blocking([&] { regions.memory().fault_in(at); });
  }
}

/// Calls `work(done, length)` for each chunk of `count` elements.
template <class Work>
void in_chunks(Mutator& mutator, std::size_t count, std::size_t element_size, Work work) {
  const std::size_t step = divide_up(kChunkBytes, element_size);
  for (std::size_t done = 0; done < count; done += step) {
    work(done, std::min(step, count - done));
    mutator.poll();
  }
}

}  // namespace

Ref Mutator::new_array_slowly(TypeId type, std::size_t length) {
  const Layout& layout = layout_of(type);
  const std::size_t heap_size = state_.world.options().size;
  if (length > heap_size / layout.element_size) {
    refuse(
        OutOfMemory{fmt::format("an array of {} elements of {} is larger than the heap of {}",
                                length, format_size(layout.element_size), format_size(heap_size))});
  }
  if (length > std::numeric_limits<Word>::max()) {
    refuse(OutOfMemory{fmt::format("an array of {} elements needs 64-bit references", length)});
  }
  const std::size_t size = array_size(layout, length);
  if (starts_old(state_.world, size) ||
      (size > kLargeObject && state_.tlab.cursor + size > state_.tlab.end)) {
    return new_large_array(type, length);
  }
  const Address array = new_small_object(type, size);
  array_length(array) = static_cast<Word>(length);
  return ref_to(array);
}

Ref Mutator::new_large_array(TypeId type, std::size_t length) {
  const Layout& layout = layout_of(type);
  const bool has_slots = layout.is_array_with_slots();
  const std::size_t size = array_size(layout, length);
  Collector& collector = state_.world.collector();
  const Address start = allocate({size, size, starts_old(state_.world, size)}).begin;

  // Until its slots are zeroed the array passes for one of data, which no collector traces.
  header_at(start) = Header{has_slots ? describe(type)->untraced_twin : type};
  array_length(start) = static_cast<Word>(length);
  LocalStack::Frame roots{state_.locals};
  const Ref& array = roots.add(ref_to(start));
  if (state_.world.regions().geometry().is_humongous(size)) fault_in(*this, {start, start + size});
  in_chunks(*this, size - kHeaderSize - sizeof(Word), 1, [&](std::size_t done, std::size_t bytes) {
    const Address first = target_of(array) + sizeof(Word) + done;
    std::memset(pointer_to(first), 0, bytes);
    if (has_slots) collector.on_new_slots({first, first + bytes});
  });
  if (has_slots) change_type(target_of(array), type);
  return array;
}

Ref Mutator::clone_slowly(Ref original) {
  const Header header = load_header(target_of(original));
  const Layout& layout = header.layout();
  const TypeDescription& type = *describe(header.type());
  if (!type.can_be_cloned)
    throw std::invalid_argument{fmt::format("a {} cannot be cloned", type.name)};
  LocalStack::Frame roots{state_.locals};
  const Ref& source = roots.add(original);
  if (layout.is_array()) {
    const std::size_t length = array_length(target_of(source));
    const Ref& copy = roots.add(new_array_slowly(header.type(), length));
    copy_elements(copy, 0, source, 0, length);
    return copy;
  }

  const Address copy = new_small_object(header.type(), layout.fixed_size);
  access::copy_to_new_record(copy, target_of(source));
  return type.finalizer ? register_finalizable(ref_to(copy)) : ref_to(copy);
}

void Mutator::copy_elements(Ref to, std::size_t to_index, Ref from, std::size_t from_index,
                            std::size_t count) {
  checks::may_collect(state_);
  checks::can_hold(to);
  checks::can_hold(from);
  check_bounds(to, to_index, count);
  check_bounds(from, from_index, count);
  const Layout& layout = layout_behind(to);
  const bool backwards = to == from && to_index > from_index;
  LocalStack::Frame roots{state_.locals};
  const Ref& target = roots.add(to);
  const Ref& source = roots.add(from);
  in_chunks(*this, count, layout.element_size, [&](std::size_t done, std::size_t length) {
    const std::size_t at = backwards ? count - done - length : done;
    if (layout.shape == Shape::reference_array) {
      access::copy({slot_of(target, to_index + at), length}, slot_of(source, from_index + at));
    } else if (layout.shape == Shape::record_array) {
      access::copy_records(load_header(target_of(target)),
                           array_element(target_of(target), layout, to_index + at),
                           array_element(target_of(source), layout, from_index + at), length);
    } else {
      std::memmove(element_of(target, to_index + at), element_of(source, from_index + at),
                   length * layout.element_size);
    }
  });
}

void Mutator::fill_references(Ref to, std::size_t index, std::size_t count, Ref value) {
  checks::can_hold(value);
  LocalStack::Frame roots{state_.locals};
  const Ref& rooted = roots.add(value);
  fill_data(to, index, count, [&](std::byte* first, std::size_t length) {
    access::fill({reinterpret_cast<Ref*>(first), length}, rooted);
  });
}

void Mutator::fill_data(Ref to, std::size_t index, std::size_t count,
                        const std::function<void(std::byte*, std::size_t)>& fill_chunk) {
  checks::may_collect(state_);
  checks::can_hold(to);
  check_bounds(to, index, count);
  LocalStack::Frame roots{state_.locals};
  const Ref& array = roots.add(to);
  in_chunks(*this, count, layout_behind(to).element_size,
            [&](std::size_t done, std::size_t length) {
              fill_chunk(element_of(array, index + done), length);
            });
}

}  // namespace tessera::internals
