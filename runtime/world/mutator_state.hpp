#pragma once

#include <tessera/barriers/cards/card_marker.hpp>
#include <tessera/regions/memory/crossings.hpp>
#include <tessera/runtime/events/monitor_waits.hpp>
#include <tessera/runtime/events/request_meter.hpp>
#include <tessera/runtime/roots/thread_roots.hpp>
#include <tessera/runtime/threads/cpu_affinity.hpp>
#include <tessera/runtime/threads/safepoints.hpp>

namespace tessera::internals {

class World;

/// A thread-local allocation buffer (TLAB): the memory that one thread bumps its pointer through.
/// It is zeroed a little at a time, just ahead of the cursor, so new objects are written while
/// their lines are in the cache. Each allocation prefetches a line of the next step.
struct Tlab {
  static constexpr std::size_t kFirstSize = 2_KiB;
  static constexpr std::size_t kZeroingStep = 4_KiB;

  // Not zero, which as a limit would mean that the thread has been asked to stop.
  Address cursor = kAlignment;
  Address zeroed_end = kAlignment;
  Address end = kAlignment;

  /// Doubles with each refill and shrinks at each pause, so an idle thread holds little.
  std::size_t next_size = kFirstSize;
};

/// What a collector keeps for one thread. It is destroyed when that detaches, while it still runs.
class CollectorPart {
 public:
  virtual ~CollectorPart() = default;
};

/// An attached thread as collectors see it, be it the program's or their own. Mutator is its face
/// to the program.
struct alignas(kCacheLine) MutatorState : Participant, ThreadRoots {
  MutatorState(World& owner, std::string thread_name);

  /// Reports that this thread has been kept from its work since `start`.
  void report_stall(StallKind kind, Clock::time_point start) const;

  Tlab tlab;
  World& world;
  ThreadLog log;
  CardMarker cards{log};
  std::unique_ptr<CollectorPart> collector_part;
  std::size_t allocated_bytes = 0;  // with all of its TLAB
  Crossings crossings;              // of what it has allocated since the last pause
  std::optional<CpuAffinity::Hold> cpu;
  std::shared_ptr<RequestMeter::Samples> requests;  // from its first request on
  MonitorWaits monitor_waits;

  /// How many monitors it holds, and what lets go of them all.
  std::size_t held_monitors = 0;
  std::function<void()> monitor_releaser;
  void release_monitors() const {
    if (held_monitors != 0) monitor_releaser();
  }

  /// Set for a thread of low priority: runs work in its name on a thread of normal priority.
  std::function<void(const std::function<void()>&)> deputy;

  /// For all work that may take the coordinator's lock, which everybody else would wait for.
  template <class Work>
  void at_normal_priority(Work&& work) const {
    deputy ? deputy(work) : work();
  }
};

/// Null if this thread is not attached, or is inside `blocking`.
MutatorState* running_mutator();
void set_running_mutator(MutatorState* mutator);

}  // namespace tessera::internals
