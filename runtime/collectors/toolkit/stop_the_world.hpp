#pragma once

#include <tessera/runtime/collectors/toolkit/exhaustion.hpp>
#include <tessera/runtime/collectors/toolkit/marker.hpp>

namespace tessera {

/// What a collection of the whole heap is asked to do.
struct FullCollection {
  std::uint64_t soft_cutoff = SoftPolicy::kKeepAll;
  MemoryRequest waiting;        // the allocation that failed, if any
  bool is_last_chance = false;  // one such collection has just failed to make room
};

/// The base of a collector that does all of its work in pauses. It stops the world when an
/// allocation fails, the store log grows long or the program asks. It then tries ever dearer
/// remedies: part of the heap, all of it, and all of it with no soft reference kept.
class StopTheWorld : public Collector {
 public:
  Range allocate(MutatorState& self, MemoryRequest request) final;
  void on_long_log(MutatorState& self) final;
  void collect(MutatorState& self, Collection collection) final;
  void verify(Pause& pause) override;

 protected:
  explicit StopTheWorld(Toolkit& tools);

  Range try_allocate(MemoryRequest request) override = 0;

  /// Hears of the allocation that a pause is for, before anything is collected.
  virtual void on_failure(MemoryRequest /*request*/) {}

  /// Collects part of the heap, and sets the pause's kind. False if a full collection must follow.
  virtual bool collect_part(const Team& /*team*/) { return false; }

  virtual Survivors collect_all(const Team& team, const FullCollection& how) = 0;

  /// The bytes that the program could still allocate, by requests like this one.
  virtual std::size_t room(MemoryRequest request);

  /// The heap that this much live data takes up.
  virtual std::size_t footprint(std::size_t live_bytes) { return live_bytes; }
  /// Follows `collect_all` once the heap has its new size, and again if that grows further.
  virtual void after_sizing(MemoryRequest /*waiting*/) {}
  /// More to say in an out-of-memory error.
  virtual std::string shortage_note() { return {}; }

  /// From `space`, or regions of its own for a humongous object.
  Range take_from(Space& space, MemoryRequest request, std::size_t keep_free = 0);

  Toolkit& toolkit;
  RegionTable& regions;

 private:
  void run_pause(Coordinator& coordinator, Cause cause, const std::function<void(Pause&)>& work);
  bool run_part(Pause& pause, MemoryRequest waiting = {});
  void run_full(Pause& pause, MemoryRequest waiting = {}, bool is_last_chance = false);

  Exhaustion exhaustion_;
  std::size_t live_bytes_ = 0;
};

}  // namespace tessera
