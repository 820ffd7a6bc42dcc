#pragma once

#include <set>

#include <tessera/runtime/references/segmented_array.hpp>

namespace tessera::internals {

/// Strong references that native code knows by number. It holds the runtime's own Reference
/// objects: those behind finalizers, cleanup actions, classes and native weak handles. It gives out
/// the lowest numbers first, and lets go of the segments that fall empty.
class HandleTable {
 public:
  explicit HandleTable(const World& world) : world_{world} {}

  /// May collect.
  std::size_t add(Mutator& m, Ptr<Object> object);

  Field<Object>& operator[](std::size_t handle) const { return slots_[handle]; }
  Ref load(std::size_t handle) const { return slots_.load(handle); }
  void remove(std::size_t handle);

  /// For any thread. One that is not running in this heap cannot write to it, and leaves the entry
  /// to the next call of `add` or of `remove_abandoned`.
  void abandon(std::size_t handle);
  void remove_abandoned();

  /// How many WeakHandles point here. They must go before the heap does.
  std::atomic<std::size_t>& native_holders() { return native_holders_; }

 private:
  static constexpr std::size_t kSegment = SegmentedArray::kSegment;
  using Usage = std::array<std::uint64_t, kSegment / 64>;  // a bit for each handle of a segment

  std::size_t claim();
  void unclaim(std::size_t handle);
  void remove_locked(std::size_t handle);

  const World& world_;
  std::atomic<std::size_t> native_holders_ = 0;
  SegmentedArray slots_;
  CountedMutex mutex_;
  std::vector<Usage> usage_;
  std::set<std::size_t> with_room_;
  std::optional<std::size_t> spare_;  // an empty segment, kept so that one handle cannot churn it
  std::vector<std::size_t> abandoned_;
};

}  // namespace tessera::internals
