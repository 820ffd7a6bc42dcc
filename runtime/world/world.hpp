#pragma once

#include <tessera/barriers/log_bits.hpp>
#include <tessera/regions/os/forks.hpp>
#include <tessera/regions/region_table.hpp>
#include <tessera/runtime/events/events.hpp>
#include <tessera/runtime/options/heap_options.hpp>
#include <tessera/runtime/roots/global_table.hpp>
#include <tessera/runtime/roots/settled_roots.hpp>
#include <tessera/runtime/threads/process_exit.hpp>
#include <tessera/runtime/world/collector.hpp>
#include <tessera/runtime/world/mutator_state.hpp>

namespace tessera::internals {

class ExternalMemory;
class Finalization;
class Heap;
class InternPool;
class MethodArea;
class MonitorTable;
class Mutator;
class References;

/// What allocation needs from finalization, which is built on top of it.
class FinalizationHooks {
 public:
  virtual ~FinalizationHooks() = default;

  /// Registers a new object. It may collect, and returns where the object then is.
  virtual Ref add(Mutator& mutator, Ref object) = 0;

  /// Runs `allocate`, and tries again if that ran out of memory which finalizers can free.
  virtual Range allocate(Mutator& mutator, const std::function<Range()>& allocate) = 0;
};

/// Hears of each OutOfMemory, on the thread that is about to throw it. It may collect.
class ShortageHook {
 public:
  virtual ~ShortageHook() = default;
  virtual void before_throwing(Mutator& mutator) = 0;
};

/// Where the layers above find their own parts of a heap from any Mutator. The types are incomplete
/// here, so a lower layer cannot call them. It calls upwards only through the hooks and Collector.
struct UpperParts {
  Heap* heap = nullptr;
  References* references = nullptr;
  MonitorTable* monitors = nullptr;
  InternPool* pool = nullptr;
  MethodArea* classes = nullptr;
  Finalization* finalization = nullptr;
  FinalizationHooks* finalization_hooks = nullptr;
  ExternalMemory* external = nullptr;
  ShortageHook* shortage_hook = nullptr;
};

/// What a heap's mutators and its collector share: memory, roots, the write barrier and threads.
class World {
 public:
  /// The options must have been resolved.
  explicit World(HeapOptions options);

  const HeapOptions& options() const { return options_; }
  RegionTable& regions() { return usable(regions_); }
  WriteBarrier& barrier() { return usable(*barrier_); }
  GlobalTable& globals() { return usable(globals_); }
  HostRootTable& host_roots() { return usable(host_roots_); }
  SettledRoots settled_roots() { return {globals(), host_roots()}; }
  Events& events() { return usable(events_); }
  RequestMeter& requests() { return usable(requests_); }
  Safepoints& safepoints() { return usable(safepoints_); }

  CpuAffinity& affinity() { return usable(affinity_); }
  Collector& collector() { return usable(*collector_); }
  void set_collector(Collector& collector) { collector_ = &collector; }

  UpperParts& parts() { return usable(parts_); }

  /// A thread is running after it attaches, and must be when it detaches.
  void attach(MutatorState& self);
  void detach(MutatorState& self);

  /// The program's own threads, which Mutator counts. The finalizer thread takes itself off.
  std::atomic<std::size_t>& mutator_count() { return mutator_count_; }

  /// How many of them held a TLAB at recent pauses. With more threads than cores, most do not.
  std::size_t allocating_threads() const {
    return std::max<std::size_t>(1, std::min(mutator_count_.load(std::memory_order_relaxed),
                                             allocating_threads_.load(std::memory_order_relaxed)));
  }

  /// How many there have been, and how long those took that are over.
  std::uint64_t pauses() const { return pauses_.load(std::memory_order_relaxed); }
  Duration time_paused() const { return time_paused_.load(std::memory_order_relaxed); }

  /// Gives back what is left of a thread's TLAB.
  void retire_tlab(MutatorState& mutator);

  /// Each Mutator calls this, since it must come after a static heap's construction has ended.
  void watch_for_exit() {
    std::call_once(first_mutator_, [&] { exit_watch_.emplace(); });
  }

 private:
  friend class Coordinator;
  friend class Pause;

  /// Every way to one of the heap's locks leads through here.
  template <class Part>
  static Part& usable(Part& part) {
    refuse_forked_child();
    return part;
  }

  UpperParts parts_;
  HeapOptions options_;
  RegionTable regions_;
  LogBits log_bits_;
  std::unique_ptr<WriteBarrier> barrier_;
  GlobalTable globals_{regions_.native_tables()};
  HostRootTable host_roots_;
  Events events_;
  Safepoints safepoints_;
  CpuAffinity affinity_{options_.cpus};
  RequestMeter requests_{events_, affinity_};
  Collector* collector_ = nullptr;
  std::once_flag first_mutator_;
  std::optional<ExitWatch> exit_watch_;
  std::atomic<std::size_t> mutator_count_ = 0;
  std::atomic<std::size_t> allocating_threads_ = std::numeric_limits<std::size_t>::max();

  // Written under the coordinator's mutex.
  std::vector<MutatorState*> mutators_;
  std::vector<ThreadRoots*> thread_roots_;  // of the same threads
  std::atomic<std::uint64_t> pauses_ = 0;
  std::atomic<Duration> time_paused_{};
  std::size_t allocated_by_departed_ = 0;
  std::size_t allocated_at_last_pause_ = 0;
  Crossings crossings_of_departed_;
  Clock::time_point next_census_;
};

}  // namespace tessera::internals
