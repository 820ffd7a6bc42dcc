#pragma once

#include <tessera/regions/space.hpp>
#include <tessera/runtime/threads/clock.hpp>

namespace tessera::internals {

class HoleSpace;
class Pause;
struct MutatorState;

/// What a program can ask for. A collector that has no such collection does a full one.
enum class Collection : std::uint8_t {
  young,          // one young pause, or a mixed one if old regions are waiting
  start_marking,  // a young pause that starts a marking cycle, or has one follow the one under way
  finish_cycle,   // the rest of the cycle that is under way, if any, with its mixed pauses
  concurrent,     // a whole cycle that begins after the request, with its mixed pauses
  full,
};

/// All that mutators need from a collector. `self` is the calling thread, which is running.
class Collector {
 public:
  virtual ~Collector() = default;

  /// A collector's own threads run between these two calls, when the whole object exists. The first
  /// may throw ConfigurationError, and the second follows even then.
  virtual void start_threads() {}
  virtual void stop_threads() {}

  /// Memory that is not zeroed, exactly `needed` bytes for a humongous object. It may collect
  /// first, but not after it has found the memory. Throws OutOfMemory.
  virtual Range allocate(MutatorState& self, MemoryRequest request) = 0;

  /// The same, but empty if a collection must come first. Any number of threads call it at once.
  virtual Range try_allocate(MemoryRequest /*request*/) { return {}; }

  /// Takes back the unused end of a TLAB.
  virtual void give_back(Range unused) = 0;

  /// Part of a large reference array has been zeroed. No other thread can reach the array yet.
  virtual void on_new_slots(Range /*slots*/) {}

  /// The slot log has passed the limit that the collector set, or marking has a backlog.
  virtual void on_long_log(MutatorState& /*self*/) {}

  /// Gives a moment of this thread's time to a marking cycle that it needs to end. It may collect.
  virtual void hasten_cycle(MutatorState& /*self*/, Duration /*time*/) {}

  virtual void collect(MutatorState& self, Collection collection) = 0;

  /// For a collector that evacuates beside the program. The heap is *still* when it is not doing
  /// so, and only then may others stop the world. `finish_evacuation` may collect.
  virtual bool is_evacuating() const { return false; }
  virtual void finish_evacuation(MutatorState& /*self*/) {}

  /// For a census: the memory of any remembered sets beyond the slot log.
  virtual std::size_t remembered_bytes() { return 0; }

  /// The space whose regions are in use although part of them is free, if there is one.
  virtual HoleSpace* space_with_holes() { return nullptr; }

  /// Ends the process if the heap, or the collector's records of it, are damaged.
  virtual void verify(Pause& pause) = 0;
};

}  // namespace tessera::internals
