#include <tessera/runtime/references/segmented_array.hpp>

namespace tessera::internals {

void SegmentedArray::reserve(Mutator& m, std::size_t size) {
  for (std::size_t seen = capacity(); seen < size; seen = capacity()) provide(m, seen / kSegment);
}

void SegmentedArray::provide(Mutator& m, std::size_t segment) {
  if (has(segment)) return;
  lengthen_spine(m, segment + 1);
  const Ptr slots = m.make_array<Field<Object>>(kSegment);
  const std::scoped_lock lock{mutex_};
  if (!spine_[segment]) spine_[segment] = slots;
  capacity_.store(std::max(capacity(), (segment + 1) * kSegment), std::memory_order_release);
}

// The copy is made under the lock, with no poll, or a segment could come or go behind it.
void SegmentedArray::lengthen_spine(Mutator& m, std::size_t segments) {
  std::unique_lock lock{mutex_};
  if (!spine_) spine_ = Global<ReferenceArray<Segment>>{m, nullptr, RootKind::runtime};
  if (spine_ && spine_->size() >= segments) return;
  lock.unlock();
  const Ptr longer = m.make_array<Field<Segment>>(std::max<std::size_t>(4, 2 * segments));
  lock.lock();
  if (spine_ && spine_->size() >= segments) return;
  for (std::size_t i = 0; i < capacity() / kSegment; ++i) longer[i] = spine_[i];
  spine_ = longer;
}

void SegmentedArray::drop(std::size_t segment) {
  const std::scoped_lock lock{mutex_};
  if (has(segment)) spine_[segment] = nullptr;
}

Ref SegmentedArray::load(std::size_t index) const {
  const auto element = [](Ref array, std::size_t i) {
    return load_ref(slot_at(array_slots(target_of(array)).begin + i * sizeof(Ref)));
  };
  return element(element(load_ref(spine_.slot()), index / kSegment), index % kSegment);
}

}  // namespace tessera::internals
