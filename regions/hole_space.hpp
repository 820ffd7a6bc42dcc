#pragma once

#include <tessera/regions/hole_lists.hpp>
#include <tessera/regions/sharing.hpp>
#include <tessera/regions/space.hpp>

namespace tessera::internals {

/// A space for objects that stay where they are. It hands out the holes between them, the tightest
/// fit first, and takes a free region only when no hole will do. Each core has an arena of holes,
/// and turns to the others' when its own has none. Its regions cannot be walked without marks.
class HoleSpace final : public Space {
 public:
  explicit HoleSpace(RegionTable& table, Prepare prepare = {});

  Range take(MemoryRequest request, SpaceLimits limits = {}) override;
  void give_back(Range unused) override;

  /// A sweep forgets every hole, and then adds those of each region. The region becomes part of
  /// the space, if it was not.
  void forget_holes();
  void add_holes(RegionIndex region, HoleLists& holes);

  /// In the holes that are about large enough for this size.
  std::size_t hole_bytes(std::size_t needed = 0);

  /// For a census.
  std::size_t hole_bytes_in(RegionIndex region) const {
    return bytes_by_region_[region].load(std::memory_order_relaxed);
  }

 private:
  struct alignas(kCacheLine) Arena {
    CountedMutex mutex;
    std::atomic<int> top_class = -1;  // a hint, which spares an empty arena's lock
    HoleLists holes;

    template <class Change>
    void change(Change&& work) {
      const std::scoped_lock lock{mutex};
      work(holes);
      top_class.store(holes.top_class(), std::memory_order_relaxed);
    }
  };

  using Find = Range (HoleLists::*)(std::size_t);

  std::size_t own_arena() const;
  Range take_from_arenas(MemoryRequest request, Find find);
  Range cut(Range hole, MemoryRequest request, HoleLists& rest) const;

  RegionTable& table_;
  Prepare prepare_;
  std::vector<Arena> arenas_;
  PerRegion<std::atomic<std::size_t>> bytes_by_region_{table_.geometry()};
};

}  // namespace tessera::internals
