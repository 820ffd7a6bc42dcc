#pragma once

#include <memory>
#include <span>
#include <string_view>

#include <tessera/runtime/heap.hpp>
#include <tessera/workloads/rng.hpp>

namespace tessera::workloads {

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

class Workload {
 public:
  virtual ~Workload() = default;
  virtual std::unique_ptr<Shard> new_shard(Mutator& m, unsigned index, Rng rng) = 0;

  /// Reads the shared data, after every thread has ended.
  virtual std::uint64_t shared_checksum(Mutator& /*m*/) { return 0; }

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

struct WorkloadKind {
  std::string_view name;
  std::string_view stresses;
  unsigned steps_per_shard = 0;
  std::size_t heap_at_64_shards = 0;  // about three times the live data, as HotSpot lays it out
  std::function<std::unique_ptr<Workload>(Mutator&, unsigned shards)> make;
  bool has_java_twin = true;
  unsigned threads = 0;  // by default; zero for one per core
};

extern const WorkloadKind kTrees, kCache, kSplay, kGraph, kExchange, kTrie, kBuffers, kRefs,
    kPlugins, kSoftcache, kScheme;

std::span<const WorkloadKind* const> workload_kinds();

/// Throws a ConfigurationError that lists the names.
const WorkloadKind& find_workload(std::string_view name);

}  // namespace tessera::workloads
