#pragma once

#include <tessera/regions/hole_space.hpp>
#include <tessera/runtime/collectors/toolkit/stop_the_world.hpp>

namespace tessera::internals {

/// What a sweep must know of the objects.
struct SweepSource {
  const MarkBitmap& marks;  // of those that are alive
  std::function<std::size_t(RegionIndex)> live_bytes;

  /// If set, hears of each hole, and of all the regions of each object that is freed.
  std::function<void(Range)> on_freed{};

  /// If set, is called for each empty old region instead of RegionTable::release.
  std::function<void(RegionIndex)> release{};
};

/// Turns the dead objects of a HoleSpace into holes, and keeps the figures of its fragmentation.
class Sweeper {
 public:
  Sweeper(Toolkit& toolkit, HoleSpace& space) : toolkit_{toolkit}, space_{space} {}

  /// The regions that this request must leave free. Small objects would spread over every region,
  /// and one survivor in each is enough to leave no room for a large one.
  std::size_t reserve_against(MemoryRequest request) const;

  /// Call it before a collection that is to make room for the request. Fragmentation alone caused
  /// that if enough bytes were free, in a heap that was not nearly full.
  void note_failure(MemoryRequest request);

  /// Sweeps the old regions in parallel, and frees those with nothing alive.
  void sweep(const Team& team, const SweepSource& source);
  void free_dead_humongous(const SweepSource& source);

  /// In holes and in free regions.
  std::size_t free_bytes() const;

  /// The part of that which requests like this one can use.
  std::size_t room(MemoryRequest request) const {
    return in_usable_regions(request) + space_.hole_bytes(request.needed);
  }

  /// Adds the figures as the last sweep left them.
  void report(Figures& figures) const;
  std::string shortage_note() const;

 private:
  std::size_t sweep_region(RegionIndex region, const SweepSource& source) const;
  std::size_t in_usable_regions(MemoryRequest request) const;
  std::size_t largest_hole() const;

  Toolkit& toolkit_;
  HoleSpace& space_;
  std::size_t largest_in_a_region_ = 0;
  std::size_t fragmentation_collections_ = 0;
};

}  // namespace tessera::internals
