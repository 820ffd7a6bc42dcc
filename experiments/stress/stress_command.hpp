#pragma once

#include <random>

#include <tessera/experiments/io/exit_status.hpp>
#include <tessera/regions/internal_names.hpp>
#include <tessera/runtime/heap.hpp>

namespace tessera::stress {

struct StressPlan {
  std::uint64_t seed = std::random_device{}();  // each next episode has the next number
  Duration duration = std::chrono::minutes{1};
  std::uint64_t episodes = ~std::uint64_t{0};
  Duration time_limit = std::chrono::minutes{2};  // an episode that takes longer has hung
  unsigned threads = 0;
  std::vector<std::string> heap_flags;
};

/// `tessera stress`. The process must not have made a heap: each episode runs in a child, so that a
/// crash or a hang is reported like any other fault. Throws ConfigurationError.
experiments::ExitStatus stress_command(const StressPlan& plan);

}  // namespace tessera::stress
