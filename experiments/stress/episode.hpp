#pragma once

#include <vector>

#include <tessera/regions/internal_names.hpp>
#include <tessera/runtime/options/heap_options.hpp>

namespace tessera::stress {

/// One random program, with the heap that it runs in. All of it follows from the seed.
struct Episode {
  /// `threads` and `fixed_flags` replace what the seed would choose, unless they are zero or empty.
  Episode(std::uint64_t episode_seed, unsigned fixed_threads,
          const std::vector<std::string>& fixed_flags);

  /// Ends the process if it finds a fault.
  void run() const;

  std::uint64_t seed;
  unsigned threads;
  unsigned lives;  // each thread leaves and is replaced this many times
  std::size_t steps_per_life;
  unsigned hoard_percent;  // of the heap
  unsigned delay_odds;     // a racy point delays its thread once in this many times; zero is never
  std::string flags;       // the random ones
  HeapOptions heap{.read_environment = false};
};

}  // namespace tessera::stress
