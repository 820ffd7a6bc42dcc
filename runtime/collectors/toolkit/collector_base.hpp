#pragma once

#include <tessera/regions/space.hpp>
#include <tessera/runtime/collectors/toolkit/marker.hpp>
#include <tessera/runtime/collectors/toolkit/sizing/exhaustion.hpp>

namespace tessera::internals {

/// What a collection of the whole heap is asked to do.
struct FullCollection {
  std::uint64_t soft_cutoff = SoftPolicy::kKeepAll;
  MemoryRequest waiting;        // the allocation that failed, if any
  bool is_last_chance = false;  // one such collection has just failed to make room
};

/// What StopTheWorld and MostlyConcurrent share: the full collection, which is the last resort of
/// both, and all that follows from a trace of the whole heap. Derive from one of those two.
class CollectorBase : public Collector {
 public:
  void verify(Pause& pause) override;

 protected:
  explicit CollectorBase(Toolkit& tools);

  Range try_allocate(MemoryRequest request) override = 0;
  virtual Survivors collect_all(const Team& team, const FullCollection& how) = 0;

  /// The same as `try_allocate`, in a pause that has just collected. No other is about to come.
  virtual Range try_allocate_after_pause(MemoryRequest request) { return try_allocate(request); }

  /// Hears of the allocation that a pause is for, before anything is collected.
  virtual void on_failure(MemoryRequest /*request*/) {}

  /// The bytes that the program could still allocate, by requests like this one, and those that it
  /// could have at its last chance.
  virtual std::size_t room(MemoryRequest request);
  virtual std::size_t room_with_reserve(MemoryRequest request) { return room(request); }

  /// The heap that this much live data takes up.
  virtual std::size_t footprint(std::size_t live_bytes) { return live_bytes; }

  /// The first follows a trace of the whole heap, once the heap has its new size. The second
  /// follows each step by which it grows further for an allocation.
  virtual void after_sizing(MemoryRequest /*waiting*/) {}
  virtual void after_growth(MemoryRequest waiting);

  /// Ends each collection, and sets the limits that will bring the next one.
  virtual void end_collection(Pause& /*pause*/) { limit_slot_log(); }

  /// More to say in an out-of-memory error.
  virtual std::string shortage_note() { return {}; }

  /// From `space`, or regions of its own for a humongous object.
  Range take_from(Space& space, MemoryRequest request, std::size_t keep_free = 0) {
    return take_memory(regions, space, request, keep_free);
  }

  Toolkit& toolkit;
  RegionTable& regions;

 private:
  friend class MostlyConcurrent;
  friend class StopTheWorld;

  virtual void before_full_collection(Pause& /*pause*/) {}
  virtual Duration trace_cost(Pause& pause, std::size_t /*live_bytes*/) {
    return Clock::now() - pause.record().start;
  }
  void limit_slot_log();
  void collect_fully(Pause& pause, MemoryRequest waiting = {}, bool is_last_chance = false);
  void after_trace(Pause& pause, Survivors survivors, MemoryRequest waiting, HeapSizer::Trace trace,
                   std::size_t reused = 0);
  Range allocate_or_grow(const Pause& pause, MemoryRequest request, std::size_t first_step);
  Range last_resort(Pause& pause, MemoryRequest request);
  OutOfMemory out_of_memory(MemoryRequest request);

  Exhaustion exhaustion_;
  std::size_t live_bytes_ = 0;
  std::size_t room_after_trace_ = 0;
};

}  // namespace tessera::internals
