#pragma once

#include <tessera/barriers/log_bits.hpp>
#include <tessera/regions/region_table.hpp>
#include <tessera/runtime/events/events.hpp>
#include <tessera/runtime/mutators/collector.hpp>
#include <tessera/runtime/mutators/global_table.hpp>
#include <tessera/runtime/mutators/mutator_state.hpp>
#include <tessera/runtime/options/heap_options.hpp>

namespace tessera {

/// What a heap's mutators and its collector share: memory, roots, logs and threads.
class World {
 public:
  /// The options must have been resolved.
  explicit World(HeapOptions options);

  const HeapOptions& options() const { return options_; }
  RegionTable& regions() { return regions_; }
  StoreLogs& logs() { return logs_; }
  GlobalTable& globals() { return globals_; }
  Events& events() { return events_; }
  Safepoints& safepoints() { return safepoints_; }

  Collector& collector() { return *collector_; }
  void set_collector(Collector& collector) { collector_ = &collector; }

  /// A thread is running after it attaches, and must be when it detaches.
  void attach(MutatorState& self);
  void detach(MutatorState& self);
  std::size_t mutator_count() const { return mutator_count_.load(std::memory_order_relaxed); }

  /// Gives back what is left of a thread's allocation buffer.
  void retire_buffer(MutatorState& mutator);

 private:
  friend class Coordinator;

  HeapOptions options_;
  RegionTable regions_;
  LogBits log_bits_;
  StoreLogs logs_;
  GlobalTable globals_;
  Events events_;
  Safepoints safepoints_;
  Collector* collector_ = nullptr;

  // Written under the coordinator's mutex.
  std::vector<MutatorState*> mutators_;
  std::atomic<std::size_t> mutator_count_ = 0;
  std::uint64_t pauses_ = 0;
};

}  // namespace tessera
