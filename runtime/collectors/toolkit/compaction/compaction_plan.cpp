#include <tessera/regions/object/object.hpp>
#include <tessera/runtime/collectors/toolkit/compaction/compaction_plan.hpp>
#include <tessera/runtime/collectors/toolkit/evacuation/pins.hpp>

namespace tessera::internals {

CompactionPlan::CompactionPlan(RegionTable& regions, BlockOffsets offsets, const Marker& marker,
                               const ObjectsByRegion& pinned, PerRegion<Move>& moves,
                               Humongous humongous)
    : regions_{regions},
      geometry_{regions.geometry()},
      offsets_{offsets},
      pinned_{pinned},
      moves_{moves},
      humongous_{humongous} {
  for (const RegionIndex region : regions_.in_use()) {
    if (marker.live_bytes(region) == 0) continue;
    regions_[region].kind == RegionKind::humongous ? place_humongous(region) : place_small(region);
  }
  if (!pinned.empty()) result_.resize(std::max(result_.size(), pinned.rbegin()->first + 1));
}

std::span<const Range> CompactionPlan::pinned_in(RegionIndex region) const {
  const auto found = pinned_.find(region);
  return found != pinned_.end() ? found->second : std::span<const Range>{};
}

// No run crosses a pinned object. So what is left of a stretch always fits where it already is.
void CompactionPlan::place_small(RegionIndex region) {
  Move& move = moves_[region];
  move.runs.clear();
  Address start = geometry_.first_object(region);
  std::size_t placed = 0;
  for (const Range pinned : pinned_in(region)) {
    const std::size_t before = offsets_.of_object(pinned.begin);
    place_stretch(region, start, {placed, before});
    start = pinned.end;
    placed = before;
  }
  place_stretch(region, start, {placed, move.live});
  if (move.runs.empty()) return;
  move.low = move.runs.front().destination;
  move.split = move.runs.back().offset;
  move.high = move.runs.back().destination;
}

/// Places the live bytes at these offsets, which will have been squeezed together from `start` on.
void CompactionPlan::place_stretch(RegionIndex region, Address start, Range offsets) {
  while (!offsets.empty()) {
    if (const std::size_t size = end_of_what_fits(region, offsets) - offsets.begin; size != 0) {
      moves_[region].runs.push_back({{start, start + size}, offsets.begin, cursor_.begin});
      start += size;
      offsets.begin += size;
      result_[open_].kind = RegionKind::old;
      result_[open_].objects = {geometry_.first_object(open_), cursor_.begin += size};
    }
    if (!offsets.empty()) advance_cursor();
  }
}

// The objects that start in one block stay together, since only blocks have known offsets.
std::size_t CompactionPlan::end_of_what_fits(RegionIndex region, Range offsets) const {
  if (offsets.size() <= cursor_.size()) return offsets.end;
  const std::span blocks{&offsets_.of_block(geometry_.start_of(region)),
                         geometry_.region_size() / MarkBitmap::kBlockSize};
  const std::size_t end = *(std::ranges::upper_bound(blocks, offsets.begin + cursor_.size()) - 1);
  return std::max(end, offsets.begin);
}

void CompactionPlan::advance_cursor() {
  if (ahead_.empty()) {
    open_ = result_.size();
    while (!regions_.try_to_hold(open_, 1)) ++open_;
    result_.resize(open_ + 1);
    ahead_ = pinned_in(open_);
    cursor_.begin = geometry_.first_object(open_);
  } else {
    gaps_.push_back(cursor_);
    cursor_.begin = ahead_.front().end;
    ahead_ = ahead_.subspan(1);
  }
  cursor_.end = ahead_.empty() ? geometry_.bounds(open_).end : ahead_.front().begin;
}

void CompactionPlan::place_humongous(RegionIndex region) {
  const std::size_t size = regions_[region].objects.size();
  const std::size_t count = geometry_.regions_for(size);
  RegionIndex first = pinned_.contains(region) ? region : result_.size();
  while (first < region && !can_take_humongous(first, count)) ++first;
  const Address destination = geometry_.first_object(first);
  moves_[region] = {.live = size, .high = destination, .is_humongous = true};
  result_.resize(first);
  result_.insert(result_.end(), count, {RegionKind::humongous, {destination, destination + size}});
}

bool CompactionPlan::can_take_humongous(RegionIndex first, std::size_t count) const {
  for (RegionIndex i = first; i < first + count; ++i) {
    if (humongous_ == Humongous::move_over_touched_pages && !regions_.is_touched(i)) return false;
  }
  const auto next_pinned = pinned_.lower_bound(first);
  return (next_pinned == pinned_.end() || next_pinned->first >= first + count) &&
         regions_.try_to_hold(first, count);
}

std::size_t CompactionPlan::longest_free_run() const {
  std::size_t longest = 0;
  for (std::size_t i = 0, run = 0; i < geometry_.count(); ++i) {
    const bool is_used =
        i < result_.size() && (result_[i].kind != RegionKind::free || pinned_.contains(i));
    run = is_used || regions_.is_out_of_reach(i) ? 0 : run + 1;
    longest = std::max(longest, run);
  }
  return longest;
}

void CompactionPlan::commit() {
  std::ranges::for_each(gaps_, fill_gap);
  for (const auto& [index, objects] : pinned_) {
    Region& region = result_[index];
    if (region.kind == RegionKind::humongous) continue;
    if (region.kind == RegionKind::free) {
      if (suit_as_islands(objects, geometry_)) {
        regions_.islands().set(index, objects);
        continue;
      }
      region = {RegionKind::old, {geometry_.first_object(index), geometry_.first_object(index)}};
    }
    region.objects.end =
        fill_gaps_before(objects, {region.objects.end, geometry_.bounds(index).end});
  }
  regions_.reset(result_);
}

}  // namespace tessera::internals
