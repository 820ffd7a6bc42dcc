#pragma once

#include <benchmark/benchmark.h>

#include <tessera/regions/internal_names.hpp>
#include <tessera/runtime/heap.hpp>
#include <tessera/workloads/tree_node.hpp>

namespace tessera::micro {

using workloads::TreeNode;

/// A heap with this thread attached. Its Eden is large and fixed, so that pauses come when a
/// benchmark asks for them.
struct Bench {
  explicit Bench(const std::string& flags = "") : heap{options(flags)} {}

  static HeapOptions options(const std::string& flags) {
    HeapOptions chosen{.size = 384_MiB,
                       .pause_goal = kNoPauseGoal,
                       .pretouch = true,
                       .young_size = 128_MiB,
                       .tenuring_age = 0,
                       .read_environment = false};
    apply_flags(chosen, flags);
    return chosen;
  }

  Heap heap;
  Mutator m{heap};
};

/// Reports the time for each of `count` things that an iteration does.
inline void report_each(benchmark::State& state, const std::string& thing, std::size_t count) {
  state.counters["per_" + thing] = {
      static_cast<double>(count),
      benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
}

}  // namespace tessera::micro
