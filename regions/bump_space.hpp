#pragma once

#include <tessera/regions/sharing.hpp>
#include <tessera/regions/space.hpp>

namespace tessera::internals {

/// A space that fills free regions from their start, and keeps them walkable.
///
/// Each core has an arena with regions of its own, and cuts a buffer with one compare-and-swap on a
/// line that stays in its cache. Only when the space may grow no more does it use another's region.
class BumpSpace final : public Space {
 public:
  enum class Order : std::uint8_t {
    any,     // a small buffer may fill the end of a region that a large one did not fit in
    rising,  // each buffer lies after the one before, if the free regions do and none is vacant
  };

  BumpSpace(RegionTable& table, RegionKind kind, Prepare prepare = {}, Order order = Order::any);

  /// `limits.bytes` counts the regions in the order in which they were taken, each one whole.
  Range take(MemoryRequest request, SpaceLimits limits = {}) override;
  void give_back(Range unused) override;
  bool goes_round_islands() const override { return true; }

  std::size_t region_bytes() const { return regions_taken() * table_.geometry().region_size(); }

  /// The first of those that `take_regions` will give. Other threads may be allocating.
  std::vector<RegionIndex> regions_so_far();

  /// These two are for pauses. The second hands over every region so far, and starts afresh.
  std::size_t used_bytes() const;
  std::vector<RegionIndex> take_regions();

 private:
  /// A region's place in `regions_`, with its index.
  struct Open {
    static constexpr std::uint32_t kNone = std::numeric_limits<std::uint32_t>::max();
    std::uint32_t place = 0;
    std::uint32_t region = kNone;
  };

  struct alignas(kCacheLine) Arena {
    std::array<std::atomic<Open>, 2> open;
    CountedMutex opening;  // or threads that share an arena would each open a region
    std::atomic<bool> is_opening = false;
  };

  std::size_t regions_taken() const { return taken_.load(); }
  std::atomic_ref<Address> top_of(Open open) const;
  std::size_t room_in(Open open) const;
  Range cut(Open open, MemoryRequest request, SpaceLimits limits) const;
  Range cut_from(const Arena& arena, MemoryRequest request, SpaceLimits limits) const;
  std::optional<RegionIndex> take_region(MemoryRequest request, SpaceLimits limits);
  Range open_region(Arena& arena, MemoryRequest request, SpaceLimits limits);

  RegionTable& table_;
  RegionKind kind_;
  Prepare prepare_;
  Order order_;
  std::vector<Arena> arenas_;
  std::vector<RegionIndex> regions_;
  alignas(kCacheLine) std::atomic<std::size_t> taken_ = 0;
};

}  // namespace tessera::internals
