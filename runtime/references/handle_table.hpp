#pragma once

#include <tessera/runtime/references/segmented_array.hpp>

namespace tessera {

/// Strong references that native code knows by number. It holds the runtime's own Reference
/// objects: those behind finalizers, cleanup actions, classes and native weak handles.
class HandleTable {
 public:
  /// May collect.
  std::size_t add(Mutator& m, Ptr<Object> object);

  Field<Object>& operator[](std::size_t handle) const { return slots_[handle]; }
  Ref load(std::size_t handle) const { return slots_.load(handle); }
  void remove(std::size_t handle);

  /// For any thread, attached or not. The entry goes when the handle is next given out.
  void remove_later(std::size_t handle);

  /// How many WeakHandles point here. They must go before the heap does.
  std::atomic<std::size_t>& native_holders() { return native_holders_; }

 private:
  std::atomic<std::size_t> native_holders_ = 0;
  SegmentedArray slots_;
  CountedMutex mutex_;
  std::vector<std::size_t> free_;
  std::size_t never_used_ = 0;
};

}  // namespace tessera
