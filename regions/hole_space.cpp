#include <thread>

#include <sched.h>

#include <tessera/regions/hole_space.hpp>

namespace tessera::internals {

HoleSpace::HoleSpace(RegionTable& table, Prepare prepare)
    : table_{table},
      prepare_{std::move(prepare)},
      arenas_(std::bit_ceil(std::thread::hardware_concurrency())) {}

Range HoleSpace::take(MemoryRequest request, SpaceLimits limits) {
  Range buffer = take_from_arenas(request, &HoleLists::take);
  if (!buffer.empty()) return buffer;
  const auto region = table_.take(RegionKind::old, limits.keep_free);
  if (!region) return take_from_arenas(request, &HoleLists::search);

  if (prepare_) prepare_(*region);
  Range& objects = table_[*region].objects;
  objects.end = table_.geometry().bounds(*region).end;
  arenas_[own_arena()].change([&](HoleLists& holes) { buffer = cut(objects, request, holes); });
  // Other threads may have taken from the rest already, which a store would undo.
  bytes_by_region_[*region].fetch_add(objects.size() - buffer.size(), std::memory_order_relaxed);
  return buffer;
}

void HoleSpace::give_back(Range unused) {
  if (unused.size() < HoleLists::kSmallestHole) return;
  arenas_[own_arena()].change([&](HoleLists& holes) { holes.add(unused); });
  bytes_by_region_.of(unused.begin).fetch_add(unused.size(), std::memory_order_relaxed);
}

void HoleSpace::forget_holes() {
  for (Arena& arena : arenas_) arena.change([](HoleLists& holes) { holes = {}; });
  for (auto& bytes : bytes_by_region_) bytes.store(0, std::memory_order_relaxed);
}

void HoleSpace::add_holes(RegionIndex region, HoleLists& holes) {
  table_[region].objects.end = table_.geometry().bounds(region).end;
  bytes_by_region_[region].store(holes.bytes(), std::memory_order_relaxed);
  arenas_[region % arenas_.size()].change([&](HoleLists& own) { own.splice(holes); });
}

std::size_t HoleSpace::hole_bytes(std::size_t needed) {
  std::size_t bytes = 0;
  for (Arena& arena : arenas_)
    arena.change([&](HoleLists& holes) { bytes += holes.bytes(needed); });
  return bytes;
}

std::size_t HoleSpace::own_arena() const {
  return static_cast<std::size_t>(sched_getcpu()) & (arenas_.size() - 1);
}

Range HoleSpace::take_from_arenas(MemoryRequest request, Find find) {
  const std::size_t own = own_arena();
  const int size_class = HoleLists::class_of(request.needed);
  Range buffer;
  for (std::size_t i = 0; i < arenas_.size() && buffer.empty(); ++i) {
    Arena& arena = arenas_[own ^ i];
    if (arena.top_class.load(std::memory_order_relaxed) < size_class) continue;
    arena.change([&](HoleLists& holes) {
      const Range hole = (holes.*find)(request.needed);
      if (!hole.empty()) buffer = cut(hole, request, holes);
    });
  }
  if (!buffer.empty())
    bytes_by_region_.of(buffer.begin).fetch_sub(buffer.size(), std::memory_order_relaxed);
  return buffer;
}

Range HoleSpace::cut(Range hole, MemoryRequest request, HoleLists& rest) const {
  const std::size_t wanted =
      std::max(request.needed, std::min(request.wanted, largest_buffer(table_.geometry())));
  if (hole.size() <= wanted) return hole;
  rest.add({hole.begin + wanted, hole.end});
  return {hole.begin, hole.begin + wanted};
}

}  // namespace tessera::internals
