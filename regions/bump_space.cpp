#include <algorithm>
#include <utility>

#include <tessera/regions/bump_space.hpp>
#include <tessera/regions/object.hpp>

namespace tessera {

BumpSpace::BumpSpace(RegionTable& table, RegionKind kind, Prepare prepare, Order order)
    : table_{table}, kind_{kind}, prepare_{std::move(prepare)}, order_{order} {}

Range BumpSpace::take(MemoryRequest request, SpaceLimits limits) {
  const std::scoped_lock lock{mutex_};
  if (used_bytes() >= limits.bytes) return {};

  auto& [tighter, roomier] = open_;
  if (room_in(tighter) > room_in(roomier)) std::swap(tighter, roomier);
  std::optional<RegionIndex> region = room_in(tighter) >= request.needed ? tighter : roomier;
  if (!region || room_in(region) < request.needed) {
    region = table_.take(kind_, limits.keep_free);
    if (!region) return {};
    if (prepare_) prepare_(*region);
    regions_.push_back(*region);
    tighter = region;
    if (order_ == Order::rising) roomier.reset();
  }

  const std::size_t size =
      std::max(request.needed,
               std::min({request.wanted, largest_slice(table_.geometry()), room_in(region)}));
  Address& top = table_[*region].objects.end;
  top += size;
  used_bytes_.store(used_bytes() + size, std::memory_order_relaxed);
  return {top - size, top};
}

void BumpSpace::give_back(Range unused) {
  if (unused.empty()) return;
  const std::scoped_lock lock{mutex_};
  Address& top = table_[table_.geometry().index_of(unused.begin)].objects.end;
  if (top == unused.end) {
    top = unused.begin;
    used_bytes_.store(used_bytes() - unused.size(), std::memory_order_relaxed);
  } else {
    fill_gap(unused);
  }
}

std::vector<RegionIndex> BumpSpace::take_regions() {
  const std::scoped_lock lock{mutex_};
  open_ = {};
  used_bytes_.store(0, std::memory_order_relaxed);
  return std::exchange(regions_, {});
}

std::size_t BumpSpace::room_in(std::optional<RegionIndex> region) const {
  return region ? table_.geometry().bounds(*region).end - table_[*region].objects.end : 0;
}

}  // namespace tessera
