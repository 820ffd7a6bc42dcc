#pragma once

#include <mutex>

#include <tessera/runtime/mutators/roots.hpp>

namespace tessera::internals {

/// A growing array of references that lies in the heap, under one root. The write barrier tracks it
/// like any object, so however long it gets, no pause has to scan it. Its entries never move to
/// another index, and any attached thread may use them while it grows.
class SegmentedArray {
 public:
  static constexpr std::size_t kSegment = 256;

  /// Where the last segment ends. After `reserve` alone, all indices below it can be used.
  std::size_t capacity() const { return capacity_.load(std::memory_order_acquire); }

  /// Both may collect, so the caller must hold no lock. The second makes one segment usable.
  void reserve(Mutator& m, std::size_t size);
  void provide(Mutator& m, std::size_t segment);

  /// Nobody may be using or providing the segment.
  void drop(std::size_t segment);

  Field<Object>& operator[](std::size_t index) const {
    return spine_[index / kSegment][index % kSegment];
  }

  /// The same, for a collector's thread, which has no Mutator. With no load barrier it may read the
  /// original of the spine, which serves for any segment that is in marking's snapshot.
  Ref load(std::size_t index) const;

 private:
  using Segment = ReferenceArray<Object>;

  bool has(std::size_t segment) const { return segment < capacity() / kSegment && spine_[segment]; }
  void lengthen_spine(Mutator& m, std::size_t segments);

  std::mutex mutex_;
  Global<ReferenceArray<Segment>> spine_;
  std::atomic<std::size_t> capacity_ = 0;  // its release publishes the members above
};

}  // namespace tessera::internals
