#pragma once

#include <memory>
#include <span>
#include <string_view>

#include <tessera/runtime/heap.hpp>
#include <tessera/workloads/rng.hpp>

namespace tessera::workloads {

// These are no part of a program's API. They serve the harness, and never touch the heap.
using internals::Figures;
using internals::format_size;
using internals::kCacheLine;

/// A workload found its own data to be wrong.
class WrongResult : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline void require(bool condition, const char* failure) {
  if (!condition) throw WrongResult{failure};
}

/// A part of the work that one thread owns. What it adds to the checksum does not depend on the
/// other threads, so every collector and thread count gives the same sum.
class alignas(kCacheLine) Shard {
 public:
  virtual ~Shard() = default;

  /// One request, and one sample of latency.
  virtual void step(Mutator& m, unsigned index) = 0;

  /// Reads all that the shard still holds, so that a lost or damaged object shows.
  virtual std::uint64_t checksum(Mutator& m) = 0;

  /// Runs after the final collection. Throws WrongResult.
  virtual void check(Mutator& /*m*/) {}
};

/// A recorded program has threads of its own, which wait for each other. Each shard is then a copy
/// of the program, and has one of these for each of those threads.
class ShardThread : public Shard {
 public:
  /// The next step's place among all the steps of the shard, or nothing after the last. At the end
  /// of the recording, `may_repeat` decides whether it starts again.
  virtual std::optional<std::uint64_t> next_place(Mutator& m,
                                                  const std::function<bool()>& may_repeat) = 0;

  /// The time spent waiting for the shard's other threads, since the last call.
  virtual Duration take_time_waited() = 0;

  std::uint64_t checksum(Mutator& /*m*/) final { return 0; }
};

class Workload {
 public:
  virtual ~Workload() = default;
  virtual std::unique_ptr<Shard> new_shard(Mutator& m, unsigned index, Rng rng) = 0;

  /// Reads the shared data, after every thread has ended.
  virtual std::uint64_t shared_checksum(Mutator& /*m*/) { return 0; }

  /// For a checksum that needs the heap to stand still, as it does after the final collection.
  virtual std::uint64_t final_checksum() { return 0; }

  /// The run is over or has failed, so no thread may go on waiting for another.
  virtual void interrupt() {}

  /// Runs after the final collection, and after the finalizers that it queued. Throws WrongResult.
  virtual void check(const Heap& /*heap*/) {}

  /// Any results of its own, by name.
  virtual Figures figures() const { return {}; }
};

/// A workload whose shards share nothing.
template <class S>
class Unshared final : public Workload {
 public:
  Unshared(Mutator& /*m*/, unsigned /*shards*/) {}
  std::unique_ptr<Shard> new_shard(Mutator& m, unsigned /*index*/, Rng rng) override {
    return std::make_unique<S>(m, rng);
  }
};

template <class W>
std::unique_ptr<Workload> create(Mutator& m, unsigned shards) {
  return std::make_unique<W>(m, shards);
}

/// What is known of each shard of a recorded program. `new_shard` makes a ShardThread for each of
/// its threads, and the index counts through those of one shard after another.
struct Recorded {
  unsigned threads = 0;
  std::uint64_t checksum = 0;
};

struct WorkloadKind {
  std::string_view name;
  std::string_view stresses;
  unsigned steps_per_shard = 0;
  std::size_t heap_at_64_shards = 0;  // about three times the live data, as HotSpot lays it out
  std::function<std::unique_ptr<Workload>(Mutator&, unsigned shards)> make;
  bool has_java_twin = true;
  unsigned threads = 0;  // by default; zero for one per core
  std::optional<Recorded> recorded{};
  bool has_load_barrier = TESSERA_PRIVATE_HAS_LOAD_BARRIER != 0;
};

extern const WorkloadKind kTrees, kCache, kSplay, kGraph, kExchange, kTrie, kBuffers, kRefs,
    kPlugins, kSoftcache, kScheme;

std::span<const WorkloadKind* const> workload_kinds();

/// Throws a ConfigurationError that lists the names.
const WorkloadKind& find_workload(std::string_view name);

}  // namespace tessera::workloads
