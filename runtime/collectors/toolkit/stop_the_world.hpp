#pragma once

#include <tessera/runtime/collectors/toolkit/collector_base.hpp>

namespace tessera::internals {

/// The base of a collector that does all of its work in pauses. It stops the world when an
/// allocation fails, the slot log grows long or the program asks. It then tries ever dearer
/// remedies: part of the heap, all of it, and all of it with no soft reference kept.
class StopTheWorld : public CollectorBase {
 public:
  Range allocate(MutatorState& self, MemoryRequest request) final;
  void on_long_log(MutatorState& self) final;
  void collect(MutatorState& self, Collection collection) final;

 protected:
  explicit StopTheWorld(Toolkit& tools) : CollectorBase{tools} {}

  /// Collects part of the heap, and sets the pause's kind. False if a full collection must follow.
  virtual bool collect_part(const Team& /*team*/) { return false; }

 private:
  bool begin_with_part(Pause& pause, MemoryRequest waiting = {});
};

}  // namespace tessera::internals
