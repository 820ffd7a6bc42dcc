#pragma once

// What `--profile` finds out about a program. Its clock is the bytes that have been allocated, so
// none of it depends on a collector or on the machine's speed. docs/events.md describes each
// member.

#include <optional>
#include <vector>

#include <tessera/barriers/counting/store_counts.hpp>

namespace tessera::internals {

/// The objects that are larger than half of `up_to`.
struct SizeClass {
  std::size_t up_to = 0;
  std::size_t objects = 0;
  std::size_t bytes = 0;
};

/// The share of the bytes that traces found alive, among those whose age lay between the class
/// before and `up_to`.
struct AgeClass {
  std::size_t up_to = 0;
  double survival = 0;
};

/// All since the heap was made. There is one after each trace, and one when the heap ends.
struct Profile {
  std::size_t allocated_bytes = 0;
  std::size_t array_bytes = 0;
  std::size_t slots = 0;
  std::optional<std::size_t> live_bytes{};  // after a trace
  std::vector<SizeClass> sizes{};
  std::vector<AgeClass> ages{};
  StoreCounts stores{};
};

}  // namespace tessera::internals
