#include <thread>

#include <sched.h>

#include <tessera/regions/hole_space.hpp>

namespace tessera {

HoleSpace::HoleSpace(RegionTable& table, Prepare prepare)
    : table_{table},
      prepare_{std::move(prepare)},
      lanes_(std::bit_ceil(std::thread::hardware_concurrency())) {}

Range HoleSpace::take(MemoryRequest request, SpaceLimits limits) {
  Range slice = take_from_lanes(request, &HoleLists::take);
  if (!slice.empty()) return slice;
  const auto region = table_.take(RegionKind::old, limits.keep_free);
  if (!region) return take_from_lanes(request, &HoleLists::search);

  if (prepare_) prepare_(*region);
  Range& objects = table_[*region].objects;
  objects.end = table_.geometry().bounds(*region).end;
  lanes_[own_lane()].change([&](HoleLists& holes) { slice = cut(objects, request, holes); });
  return slice;
}

void HoleSpace::give_back(Range unused) {
  if (unused.size() < HoleLists::kSmallestHole) return;
  lanes_[own_lane()].change([&](HoleLists& holes) { holes.add(unused); });
}

void HoleSpace::forget_holes() {
  for (Lane& lane : lanes_) lane.change([](HoleLists& holes) { holes = {}; });
}

void HoleSpace::add_holes(RegionIndex region, HoleLists& holes) {
  table_[region].objects.end = table_.geometry().bounds(region).end;
  lanes_[region % lanes_.size()].change([&](HoleLists& own) { own.splice(holes); });
}

std::size_t HoleSpace::hole_bytes(std::size_t needed) {
  std::size_t bytes = 0;
  for (Lane& lane : lanes_) lane.change([&](HoleLists& holes) { bytes += holes.bytes(needed); });
  return bytes;
}

std::size_t HoleSpace::own_lane() const {
  return static_cast<std::size_t>(sched_getcpu()) & (lanes_.size() - 1);
}

Range HoleSpace::take_from_lanes(MemoryRequest request, Find find) {
  const std::size_t own = own_lane();
  const int size_class = HoleLists::class_of(request.needed);
  Range slice;
  for (std::size_t i = 0; i < lanes_.size() && slice.empty(); ++i) {
    Lane& lane = lanes_[own ^ i];
    if (lane.top_class.load(std::memory_order_relaxed) < size_class) continue;
    lane.change([&](HoleLists& holes) {
      const Range hole = (holes.*find)(request.needed);
      if (!hole.empty()) slice = cut(hole, request, holes);
    });
  }
  return slice;
}

Range HoleSpace::cut(Range hole, MemoryRequest request, HoleLists& rest) const {
  const std::size_t wanted =
      std::max(request.needed, std::min(request.wanted, largest_slice(table_.geometry())));
  if (hole.size() <= wanted) return hole;
  rest.add({hole.begin + wanted, hole.end});
  return {hole.begin, hole.begin + wanted};
}

}  // namespace tessera
