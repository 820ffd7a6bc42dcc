#include <algorithm>

#include <tessera/regions/bump_space.hpp>
#include <tessera/regions/object/object.hpp>
#include <tessera/regions/race_points.hpp>

namespace tessera::internals {

// Storing a region in an arena publishes its preparation, and an exchange on a region's top passes
// a buffer that was given back to its next owner. Neither is frequent enough to weaken.

BumpSpace::BumpSpace(RegionTable& table, RegionKind kind, Prepare prepare, Order order)
    : table_{table},
      kind_{kind},
      prepare_{std::move(prepare)},
      order_{order},
      arenas_(order == Order::rising ? 1 : table.placement().arenas()),
      regions_(table.geometry().count()) {}

Range BumpSpace::take(MemoryRequest request, SpaceLimits limits) {
  const std::size_t own = table_.placement().current_arena() % arenas_.size();
  Range buffer = cut_from(arenas_[own], request, limits);
  if (buffer.empty() && region_bytes() < limits.bytes) {
    Arena& arena = arenas_[own];
    const std::scoped_lock lock{arena.opening};
    arena.is_opening.store(true);
    buffer = open_region(arena, request, limits);
    arena.is_opening.store(false);
  }
  for (std::size_t i = 0; buffer.empty() && i < arenas_.size(); ++i) {
    Arena& arena = arenas_[(own + i) % arenas_.size()];
    if (arena.is_opening.load()) {
      const std::scoped_lock wait{arena.opening};  // it may have got the last region
    }
    buffer = cut_from(arena, request, limits);
    if (!buffer.empty()) ++thread_sharing.atomics;
  }
  return buffer;
}

void BumpSpace::give_back(Range unused) {
  if (unused.empty()) return;
  const std::atomic_ref top{table_[table_.geometry().index_of(unused.begin)].objects.end};
  Address end = unused.end;
  if (!top.compare_exchange_strong(end, unused.begin)) fill_gap(unused);
}

std::size_t BumpSpace::used_bytes() const {
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < regions_taken(); ++i) bytes += table_[regions_[i]].objects.size();
  return bytes;
}

std::vector<RegionIndex> BumpSpace::take_regions() {
  for (Arena& arena : arenas_) {
    for (std::atomic<Open>& open : arena.open) open.store({}, std::memory_order_relaxed);
  }
  const std::span taken{regions_.data(), taken_.exchange(0, std::memory_order_relaxed)};
  if (!table_.islands().all().empty()) {
    for (const RegionIndex region : taken) table_.enclose_islands(region);
  }
  return {taken.begin(), taken.end()};
}

// A region is counted, listed and prepared under its arena's lock.
std::vector<RegionIndex> BumpSpace::regions_so_far() {
  const std::span counted{regions_.data(), regions_taken()};
  for (Arena& arena : arenas_) std::unique_lock{arena.opening}.unlock();
  return {counted.begin(), counted.end()};
}

std::atomic_ref<Address> BumpSpace::top_of(Open open) const {
  return std::atomic_ref{table_[open.region].objects.end};
}

std::size_t BumpSpace::room_in(Open open) const {
  if (open.region == Open::kNone) return 0;
  return table_.geometry().bounds(open.region).end - top_of(open).load();
}

Range BumpSpace::cut(Open open, MemoryRequest request, SpaceLimits limits) const {
  if (open.region == Open::kNone) return {};
  const RegionGeometry& geometry = table_.geometry();
  const std::size_t wanted = std::min(request.wanted, largest_buffer(geometry));
  for (Address top = top_of(open).load();;) {
    const Range gap = table_.islands().next_gap(open.region, top, request.needed);
    const std::size_t below = top - geometry.first_object(open.region);
    if (gap.empty() || open.place * geometry.region_size() + below >= limits.bytes) return {};
    const Address end = gap.begin + std::max(request.needed, std::min(wanted, gap.size()));
    race_point();
    if (!top_of(open).compare_exchange_strong(top, end)) continue;
    if (top != gap.begin) fill_gaps_before(table_.islands().in(open.region), {top, gap.begin});
    return {gap.begin, end};
  }
}

Range BumpSpace::cut_from(const Arena& arena, MemoryRequest request, SpaceLimits limits) const {
  Open tighter = arena.open[0].load();
  Open roomier = arena.open[1].load();
  if (room_in(tighter) > room_in(roomier)) std::swap(tighter, roomier);
  const Range buffer = cut(tighter, request, limits);
  return buffer.empty() ? cut(roomier, request, limits) : buffer;
}

// Most objects are pinned while they are new, so a space for new objects takes vacant regions
// first, and the pins gather there. That is Eden, or any space of a collector with no generations,
// which has nothing to prepare. Otherwise, making a region old changes its rank and its islands'
// log bits, which other threads may be reading. So an array that starts old gets a vacant region
// only at its last chance, which comes in a pause, and survivors never get one.
std::optional<RegionIndex> BumpSpace::take_region(MemoryRequest request, SpaceLimits limits) {
  const auto take_vacant = [&] {
    return table_.take_vacant(kind_, limits.keep_free, request.needed);
  };
  std::optional<RegionIndex> region;
  if (kind_ == RegionKind::eden || !prepare_) region = take_vacant();
  if (!region) {
    using enum RegionTable::Where;
    region = table_.take(kind_, limits.keep_free, order_ == Order::rising ? lowest : near,
                         limits.overdraft);
  }
  const bool may_race = limits.avoids_vacant || (request.starts_old && !request.is_last_chance);
  if (!region && kind_ == RegionKind::old && !may_race) region = take_vacant();
  return region;
}

Range BumpSpace::open_region(Arena& arena, MemoryRequest request, SpaceLimits limits) {
  Range buffer = cut_from(arena, request, limits);
  if (!buffer.empty() || region_bytes() >= limits.bytes) return buffer;
  const auto region = take_region(request, limits);
  if (!region) return {};
  std::size_t place = regions_taken();
  do {
    if (place * table_.geometry().region_size() >= limits.bytes) {  // another arena was quicker
      table_.release(*region);
      return {};
    }
    ++thread_sharing.atomics;
  } while (!taken_.compare_exchange_strong(place, place + 1));
  regions_[place] = *region;
  if (prepare_) prepare_(*region);

  const Open open{static_cast<std::uint32_t>(place), static_cast<std::uint32_t>(*region)};
  buffer = cut(open, request, limits);
  const bool keeps_first =
      order_ == Order::any && room_in(arena.open[0].load()) > room_in(arena.open[1].load());
  arena.open[keeps_first ? 1 : 0].store(open);
  return buffer;
}

}  // namespace tessera::internals
