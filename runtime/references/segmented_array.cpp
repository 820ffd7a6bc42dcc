#include <tessera/runtime/references/segmented_array.hpp>

namespace tessera {

void SegmentedArray::reserve(Mutator& m, std::size_t size) {
  for (std::size_t seen = capacity(); seen < size; seen = capacity()) {
    const std::size_t segments = seen / kSegment;
    const Local segment{m, m.make_array<Field<Object>>(kSegment)};
    Local<ReferenceArray<Segment>> spine{m};
    if (segments != 0) spine = spine_;
    if (segments == 0 || segments == spine->size()) {
      const Local longer{m, m.make_array<Field<Segment>>(std::max<std::size_t>(4, 2 * segments))};
      if (spine) m.copy(longer, 0, spine, 0, segments);
      spine = longer;
    }

    const std::scoped_lock lock{mutex_};
    if (capacity() != seen) continue;
    if (segments == 0) spine_ = Global<ReferenceArray<Segment>>{m, nullptr, RootKind::runtime};
    spine[segments] = segment;
    spine_ = spine;
    capacity_.store(seen + kSegment, std::memory_order_release);
  }
}

Ref SegmentedArray::load(std::size_t index) const {
  const auto element = [](Ref array, std::size_t i) {
    return load_ref(slot_at(array_slots(target_of(array)).begin + i * sizeof(Ref)));
  };
  return element(element(load_ref(spine_.slot()), index / kSegment), index % kSegment);
}

}  // namespace tessera
