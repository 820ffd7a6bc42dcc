#pragma once

#include <tessera/regions/space.hpp>

namespace tessera {

/// A space that fills free regions from their start, and keeps them walkable.
class BumpSpace final : public Space {
 public:
  enum class Order : std::uint8_t {
    any,     // a small slice may fill the end of a region that a large one did not fit in
    rising,  // each slice lies after the one before, as long as the free regions do
  };

  BumpSpace(RegionTable& table, RegionKind kind, Prepare prepare = {}, Order order = Order::any);

  Range take(MemoryRequest request, SpaceLimits limits = {}) override;
  void give_back(Range unused) override;

  /// Hands over every region taken so far, and starts afresh.
  std::vector<RegionIndex> take_regions();

  std::size_t used_bytes() const { return used_bytes_.load(std::memory_order_relaxed); }

 private:
  std::size_t room_in(std::optional<RegionIndex> region) const;

  RegionTable& table_;
  RegionKind kind_;
  Prepare prepare_;
  Order order_;

  std::mutex mutex_;
  std::vector<RegionIndex> regions_;
  std::array<std::optional<RegionIndex>, 2> open_;
  std::atomic<std::size_t> used_bytes_ = 0;
};

}  // namespace tessera
