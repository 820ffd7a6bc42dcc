#include <algorithm>

#include <tessera/regions/bump_space.hpp>
#include <tessera/regions/object.hpp>
#include <tessera/regions/race_points.hpp>

namespace tessera {

// Storing a region in a lane publishes its preparation, and an exchange on a region's top passes a
// slice that was given back to its next owner. Neither is frequent enough to weaken.

BumpSpace::BumpSpace(RegionTable& table, RegionKind kind, Prepare prepare, Order order)
    : table_{table},
      kind_{kind},
      prepare_{std::move(prepare)},
      order_{order},
      lanes_(order == Order::rising ? 1 : table.placement().lanes()),
      regions_(table.geometry().count()) {}

Range BumpSpace::take(MemoryRequest request, SpaceLimits limits) {
  const std::size_t own = table_.placement().current_lane() % lanes_.size();
  Range slice = cut_from(lanes_[own], request, limits);
  if (slice.empty() && region_bytes() < limits.bytes) {
    Lane& lane = lanes_[own];
    const std::scoped_lock lock{lane.opening};
    lane.is_opening.store(true);
    slice = open_region(lane, request, limits);
    lane.is_opening.store(false);
  }
  for (std::size_t i = 0; slice.empty() && i < lanes_.size(); ++i) {
    Lane& lane = lanes_[(own + i) % lanes_.size()];
    if (lane.is_opening.load()) {
      const std::scoped_lock wait{lane.opening};  // it may have got the last region
    }
    slice = cut_from(lane, request, limits);
    if (!slice.empty()) ++thread_sharing.atomics;
  }
  return slice;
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
  for (Lane& lane : lanes_) {
    for (std::atomic<Open>& open : lane.open) open.store({}, std::memory_order_relaxed);
  }
  const std::span taken{regions_.data(), taken_.exchange(0, std::memory_order_relaxed)};
  for (const RegionIndex region : taken) table_.enclose_islands(region);
  return {taken.begin(), taken.end()};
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
  const std::size_t wanted = std::min(request.wanted, largest_slice(geometry));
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

Range BumpSpace::cut_from(const Lane& lane, MemoryRequest request, SpaceLimits limits) const {
  Open tighter = lane.open[0].load();
  Open roomier = lane.open[1].load();
  if (room_in(tighter) > room_in(roomier)) std::swap(tighter, roomier);
  const Range slice = cut(tighter, request, limits);
  return slice.empty() ? cut(roomier, request, limits) : slice;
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
    region = table_.take(kind_, limits.keep_free, order_ == Order::rising ? lowest : near);
  }
  const bool may_race = request.starts_old && !request.is_last_chance;
  if (!region && kind_ == RegionKind::old && !may_race) region = take_vacant();
  return region;
}

Range BumpSpace::open_region(Lane& lane, MemoryRequest request, SpaceLimits limits) {
  Range slice = cut_from(lane, request, limits);
  if (!slice.empty() || region_bytes() >= limits.bytes) return slice;
  const auto region = take_region(request, limits);
  if (!region) return {};
  std::size_t place = regions_taken();
  do {
    if (place * table_.geometry().region_size() >= limits.bytes) {  // another lane was quicker
      table_.release(*region);
      return {};
    }
    ++thread_sharing.atomics;
  } while (!taken_.compare_exchange_strong(place, place + 1));
  regions_[place] = *region;
  if (prepare_) prepare_(*region);

  const Open open{static_cast<std::uint32_t>(place), static_cast<std::uint32_t>(*region)};
  slice = cut(open, request, limits);
  const bool keeps_first =
      order_ == Order::any && room_in(lane.open[0].load()) > room_in(lane.open[1].load());
  lane.open[keeps_first ? 1 : 0].store(open);
  return slice;
}

}  // namespace tessera
