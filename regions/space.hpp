#pragma once

#include <functional>
#include <limits>

#include <tessera/regions/region_table.hpp>

namespace tessera::internals {

/// An object above this size asks for memory of its own, rather than replace a TLAB that it does
/// not fit in.
inline constexpr std::size_t kLargeObject = 4_KiB;

struct MemoryRequest {
  std::size_t needed = 0;  // the size of the object that is waiting
  std::size_t wanted = 0;  // the size of the buffer that its thread would like
  bool starts_old = false;
  bool is_last_chance = false;  // the next step is an error, so no reserve is worth keeping
};

struct SpaceLimits {
  std::size_t bytes = std::numeric_limits<std::size_t>::max();  // for a BumpSpace
  std::size_t keep_free = 0;  // regions that must stay free in the heap
  std::size_t overdraft = 0;  // regions that may be taken beyond the heap's capacity

  /// Making a vacant region old changes its rank, which other threads may be reading.
  bool avoids_vacant = false;
};

/// Regions of one kind, handed out in buffers to any number of threads. A space reports that it is
/// full, and never starts a collection.
class Space {
 public:
  /// Runs on each new region before any of it is handed out.
  using Prepare = std::function<void(RegionIndex)>;

  virtual ~Space() = default;

  /// For an object that is not humongous. Empty if there is no room. The memory is not zeroed.
  virtual Range take(MemoryRequest request, SpaceLimits limits) = 0;

  /// Takes back the unused end of a buffer.
  virtual void give_back(Range unused) = 0;

  /// Whether it can use a vacant region, by allocating in the gaps among its islands.
  virtual bool goes_round_islands() const { return false; }
};

/// From `space`, or regions of its own for a humongous object.
inline Range take_memory(RegionTable& regions, Space& space, MemoryRequest request,
                         std::size_t keep_free = 0) {
  return regions.geometry().is_humongous(request.needed)
             ? regions.take_humongous(request.needed, keep_free)
             : space.take(request, {.keep_free = keep_free});
}

/// Small enough that no humongous object fits in a buffer.
inline std::size_t largest_buffer(const RegionGeometry& geometry) {
  return geometry.region_size() / 4;
}

}  // namespace tessera::internals
