#pragma once

#include <tessera/barriers/log_bits.hpp>
#include <tessera/regions/forks.hpp>
#include <tessera/regions/region_table.hpp>
#include <tessera/runtime/events/events.hpp>
#include <tessera/runtime/mutators/collector.hpp>
#include <tessera/runtime/mutators/global_table.hpp>
#include <tessera/runtime/mutators/host_roots.hpp>
#include <tessera/runtime/mutators/mutator_state.hpp>
#include <tessera/runtime/options/heap_options.hpp>

namespace tessera {

class Mutator;

/// What allocation needs from finalization, which is built on top of it.
class FinalizationHooks {
 public:
  virtual ~FinalizationHooks() = default;

  /// Registers a new object. It may collect, and returns where the object then is.
  virtual Ref add(Mutator& mutator, Ref object) = 0;

  /// Runs `allocate`, and tries again if that ran out of memory which finalizers can free.
  virtual Range allocate(Mutator& mutator, const std::function<Range()>& allocate) = 0;
};

/// What a heap's mutators and its collector share: memory, roots, logs and threads.
class World {
 public:
  /// The options must have been resolved.
  explicit World(HeapOptions options);

  const HeapOptions& options() const { return options_; }
  RegionTable& regions() { return usable(regions_); }
  StoreLogs& logs() { return usable(logs_); }
  GlobalTable& globals() { return usable(globals_); }
  HostRootTable& host_roots() { return usable(host_roots_); }
  Events& events() { return usable(events_); }
  RequestMeter& requests() { return usable(requests_); }
  Safepoints& safepoints() { return usable(safepoints_); }

  Pinning& pinning() { return usable(pinning_); }
  Collector& collector() { return usable(*collector_); }
  void set_collector(Collector& collector) { collector_ = &collector; }

  /// A part that a higher layer adds when the heap is made, and finds again from any Mutator.
  template <class Part>
  void add_part(Part& part) {
    parts_.at(index_of<Part>()) = &part;
  }

  template <class Part>
  Part& part() {
    return usable(*static_cast<Part*>(parts_[index_of<Part>()]));
  }

  /// A thread is running after it attaches, and must be when it detaches.
  void attach(MutatorState& self);
  void detach(MutatorState& self);

  /// The program's own threads, which Mutator counts. The finalizer thread takes itself off.
  std::atomic<std::size_t>& mutator_count() { return mutator_count_; }

  /// How many of them held a buffer at recent pauses. With more threads than cores, most do not.
  std::size_t allocating_threads() const {
    return std::max<std::size_t>(1, std::min(mutator_count_.load(std::memory_order_relaxed),
                                             allocating_threads_.load(std::memory_order_relaxed)));
  }

  /// How many there have been.
  std::uint64_t pauses() const { return pauses_.load(std::memory_order_relaxed); }

  /// Gives back what is left of a thread's allocation buffer.
  void retire_buffer(MutatorState& mutator);

 private:
  friend class Coordinator;

  /// Every way to one of the heap's locks leads through here.
  template <class Part>
  static Part& usable(Part& part) {
    refuse_forked_child();
    return part;
  }

  template <class Part>
  static std::size_t index_of() {
    static const std::size_t index = part_types_.fetch_add(1);
    return index;
  }

  static inline std::atomic<std::size_t> part_types_ = 0;
  std::array<void*, 12> parts_{};

  HeapOptions options_;
  RegionTable regions_;
  LogBits log_bits_;
  std::optional<CardTables> cards_;
  StoreLogs logs_;
  GlobalTable globals_{regions_.native_tables()};
  HostRootTable host_roots_;
  Events events_;
  Safepoints safepoints_;
  Pinning pinning_{options_.cpus};
  RequestMeter requests_{events_, pinning_};
  Collector* collector_ = nullptr;
  std::atomic<std::size_t> mutator_count_ = 0;
  std::atomic<std::size_t> allocating_threads_ = std::numeric_limits<std::size_t>::max();

  // Written under the coordinator's mutex.
  std::vector<MutatorState*> mutators_;
  std::atomic<std::uint64_t> pauses_ = 0;
  std::size_t allocated_by_departed_ = 0;
  std::size_t allocated_at_last_pause_ = 0;
  Clock::time_point next_census_;
};

}  // namespace tessera
