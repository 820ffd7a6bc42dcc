#include <algorithm>

#include <tessera/regions/islands.hpp>
#include <tessera/regions/object/object.hpp>

namespace tessera::internals {
namespace {

std::span<const Range> from(std::span<const Range> objects, Address address) {
  return {std::ranges::lower_bound(objects, address, {}, &Range::begin), objects.end()};
}

}  // namespace

void Islands::set(RegionIndex region, std::vector<Range> objects) {
  if (objects.empty()) {
    by_region_.erase(region);
  } else {
    by_region_[region] = std::move(objects);
  }
}

std::span<const Range> Islands::in(RegionIndex region) const {
  const auto found = by_region_.find(region);
  return found != by_region_.end() ? found->second : std::span<const Range>{};
}

bool Islands::contains(Address object) const {
  return std::ranges::binary_search(in(geometry_.index_of(object)), object, {}, &Range::begin);
}

std::vector<Range> Islands::gaps(RegionIndex region) const {
  std::vector<Range> found;
  for (Range gap = next_gap(region, geometry_.first_object(region), 1); !gap.empty();
       gap = next_gap(region, gap.end, 1))
    found.push_back(gap);
  return found;
}

Range Islands::next_gap(RegionIndex region, Address top, std::size_t needed) const {
  for (const Range island : from(in(region), top)) {
    if (island.begin - top >= needed) return {top, island.begin};
    top = island.end;
  }
  const Range last{top, geometry_.bounds(region).end};
  return last.size() >= needed ? last : Range{};
}

void Islands::add_vacant(RegionIndex region) {
  const std::size_t longest = std::ranges::max(gaps(region), {}, &Range::size).size();
  const std::scoped_lock lock{mutex_};
  longest_gap_of_vacant_.emplace(region, longest);
  vacant_count_.fetch_add(1, std::memory_order_relaxed);
}

std::optional<RegionIndex> Islands::take_vacant_with_room(std::size_t needed) {
  const std::scoped_lock lock{mutex_};
  const auto found = std::ranges::find_if(
      longest_gap_of_vacant_, [&](const auto& vacant) { return vacant.second >= needed; });
  if (found == longest_gap_of_vacant_.end()) return std::nullopt;
  vacant_count_.fetch_sub(1, std::memory_order_relaxed);
  return longest_gap_of_vacant_.extract(found).key();
}

bool Islands::take_vacant(RegionIndex region) {
  const std::scoped_lock lock{mutex_};
  const std::size_t taken = longest_gap_of_vacant_.erase(region);
  vacant_count_.fetch_sub(taken, std::memory_order_relaxed);
  return taken != 0;
}

Address fill_gaps_before(std::span<const Range> objects, Range stretch) {
  for (const Range object : from(objects, stretch.begin)) {
    if (object.begin >= stretch.end) break;
    fill_gap({stretch.begin, object.begin});
    stretch.begin = object.end;
  }
  return stretch.begin;
}

}  // namespace tessera::internals
