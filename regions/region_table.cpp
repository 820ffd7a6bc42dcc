#include <utility>

#include <fmt/format.h>

#include <tessera/regions/errors.hpp>
#include <tessera/regions/object/object.hpp>
#include <tessera/regions/region_table.hpp>
#include <tessera/regions/sharing.hpp>

namespace tessera::internals {

RegionTable::RegionTable(const HeapMemoryOptions& options)
    : memory_{options}, scribble_{options.scribble} {
  register_builtin_types();
  if (kChecked && scribble_) quarantine_.emplace(geometry_);
  free_.add(0, geometry_.count());
  if (!memory_.grows()) return;
  set_capacity(options.initial_size / options.region_size);
  if (reachable() < kFewestRegions) Reservation::refuse(options.initial_size);
}

std::size_t RegionTable::limit() const {
  const std::size_t charged = native_tables_.charged() / geometry_.region_size();
  return std::max(std::min(reachable(), less_by(geometry_.count(), charged)), kFewestRegions);
}

void RegionTable::set_capacity(std::size_t regions) {
  if (memory_.grows()) survey();
  capacity_.store(regions, std::memory_order_relaxed);
  memory_.placement().use_arenas_for(regions);
}

// Other heaps take and give back addresses at any time. Between surveys, this one learns only of
// those that it runs into.
void RegionTable::survey() {
  memory_.ask_again();
  const std::vector<Range> obtainable = memory_.obtainable();
  set_aside_all_but(obtainable);
  for (const Range part : obtainable) {
    for (RegionIndex i = geometry_.index_of(part.begin); i < geometry_.index_of(part.end); ++i) {
      if (std::exchange(is_out_of_reach_[i], 0) == 0) continue;
      --out_of_reach_;
      free_.add(i, 1);
    }
  }
}

// Taking a region from `free_` gives this thread the sole right to its flag.
void RegionTable::set_aside_all_but(std::span<const Range> obtainable) {
  RegionIndex next = 0;
  const auto set_aside_up_to = [&](Address end) {
    for (; next < geometry_.index_of(end); ++next) {
      if (!free_.take_exactly(next, 1)) continue;
      is_out_of_reach_[next] = 1;
      ++out_of_reach_;
    }
  };
  for (const Range part : obtainable) {
    set_aside_up_to(part.begin);
    next = geometry_.index_of(part.end);
  }
  set_aside_up_to(geometry_.range().end);
}

bool RegionTable::try_to_hold(RegionIndex first, std::size_t count) {
  for (RegionIndex i = first; i < first + count; ++i) {
    if (is_out_of_reach(i)) return false;
  }
  return memory_.hold({geometry_.start_of(first), geometry_.start_of(first + count)});
}

/// For regions just taken from `free_`. If it fails, those that are within reach go back there.
bool RegionTable::hold_taken(RegionIndex first, std::size_t count) {
  if (try_to_hold(first, count)) return true;
  free_.add(first, count);
  set_aside_all_but(memory_.obtainable());
  return false;
}

std::size_t RegionTable::whole_regions_to_keep(std::size_t keep_free, std::size_t overdraft) const {
  return less_by(keep_free + (is_overdrawn_ ? 0 : less_by(withheld(), overdraft)),
                 islands_.vacant());
}

std::optional<RegionIndex> RegionTable::take(RegionKind kind, std::size_t keep_free, Where where,
                                             std::size_t overdraft) {
  // One busy node would otherwise fill its stripes up to the top, and leave no long run anywhere.
  const std::size_t not_singles = free_.count() / 2 + count(RegionKind::humongous);
  const RegionIndex ceiling = where == Where::near ? less_by(geometry_.count(), not_singles) : 0;
  while (const auto index = free_.take_one(placement().current_node(), ceiling,
                                           whole_regions_to_keep(keep_free, overdraft))) {
    const RegionIndex region = kChecked && quarantine_ ? instead_of_resting(*index) : *index;
    if (!hold_taken(region, 1)) continue;
    open(region, kind);
    return region;
  }
  return std::nullopt;
}

RegionIndex RegionTable::instead_of_resting(RegionIndex taken) {
  quarantine_->count_taking();
  if (!quarantine_->is_resting(taken)) return taken;
  const auto other = free_.find_among_lowest(geometry_.count(), [&](RegionIndex i) {
    return !quarantine_->is_resting(i) && placement().node_of(i) == placement().node_of(taken);
  });
  if (!other || !free_.take_exactly(*other, 1)) return taken;
  free_.add(taken, 1);
  return *other;
}

std::optional<RegionIndex> RegionTable::take_vacant(RegionKind kind, std::size_t keep_free,
                                                    std::size_t needed) {
  if (islands_.vacant() == 0 || (!is_overdrawn_ && count(RegionKind::free) <= keep_free))
    return std::nullopt;
  ++thread_sharing.locks;
  const auto index = islands_.take_vacant_with_room(needed);
  if (index) open(*index, kind);
  return index;
}

Range RegionTable::take_humongous(std::size_t object_size, std::size_t keep_free) {
  const std::size_t needed = geometry_.regions_for(object_size);
  while (const auto first = free_.take_run(needed, whole_regions_to_keep(keep_free, 0))) {
    if (!hold_taken(*first, needed)) continue;
    const Address object = geometry_.first_object(*first);
    assign(*first, needed, {RegionKind::humongous, {object, object + object_size}});
    return {object, object + object_size};
  }
  return {};
}

void RegionTable::open(RegionIndex index, RegionKind kind) {
  const Address first = geometry_.first_object(index);
  assign(index, 1, {kind, {first, first}});
}

void RegionTable::release(RegionIndex index) {
  if (!starts_objects(index))
    fail(fmt::format("region {} cannot be freed: it starts nothing", index));
  const Range objects = regions_[index].objects;
  if (islands_.in(index).empty()) {
    scribble_on(objects);
    if (identities_.was_ever_used()) identities_.discard(index);
  } else if (scribble_) {
    for (const Range gap : islands_.gaps(index)) scribble(overlap(gap, objects));
  }
  const std::size_t count = geometry_.regions_for(objects.size());
  assign(index, count, {});
  add_free(index, count);
}

void RegionTable::scribble_on(Range objects) {
  if (scribble_) scribble(objects);
  if (quarantine_) quarantine_->admit(objects);
}

void RegionTable::add_free(RegionIndex first, std::size_t count) {
  islands_.in(first).empty() ? free_.add(first, count) : islands_.add_vacant(first);
}

void RegionTable::promote(RegionIndex index) {
  const Region& region = regions_[index];
  if (region.kind == RegionKind::free || region.kind == RegionKind::humongous) {
    fail(fmt::format("region {} cannot be promoted: it is free or humongous", index));
  }
  assign(index, 1, {RegionKind::old, region.objects});
}

void RegionTable::enclose_islands(RegionIndex index) {
  if (islands_.in(index).empty()) return;
  if (islands_.take_vacant(index)) open(index, RegionKind::old);
  Address& end = regions_[index].objects.end;
  end = fill_gaps_before(islands_.in(index), {end, geometry_.bounds(index).end});
}

void RegionTable::dissolve_islands() {
  while (!islands_.all().empty()) {
    const RegionIndex index = islands_.all().begin()->first;
    enclose_islands(index);
    islands_.set(index, {});
  }
}

void RegionTable::reset(std::span<const Region> used) {
  free_.clear();
  for (RegionIndex i = 0; i < geometry_.count(); ++i) {
    const Region region = i < used.size() ? used[i] : Region{};
    if (quarantine_ && (region.kind != RegionKind::free || !islands_.in(i).empty())) {
      quarantine_->forget(i);
    } else if (quarantine_) {
      scribble_on(
          overlap(regions_[i].objects, {geometry_.first_object(i), geometry_.bounds(i).end}));
    }
    assign(i, 1, region);
    if (regions_[i].kind == RegionKind::free && !is_out_of_reach(i)) add_free(i, 1);
  }
}

// The answer changes only when regions are taken or freed, so most calls end at the first test.
Address RegionTable::touch_ahead(std::size_t count) {
  const std::size_t free = free_.count();
  if (memory_.is_pretouched() || free == free_when_touched_ahead_.load(std::memory_order_relaxed))
    return 0;
  const auto region = free_.find_among_lowest(std::min(count, this->count(RegionKind::free)),
                                              [&](RegionIndex i) { return !is_touched(i); });
  if (!region) free_when_touched_ahead_.store(free, std::memory_order_relaxed);
  return region ? touch_free(*region) : 0;
}

Address RegionTable::touch_ahead_of_humongous(std::size_t object_size) {
  if (memory_.is_pretouched()) return 0;
  const auto region = free_.highest_run(geometry_.regions_for(object_size));
  return region && !is_touched(*region) ? touch_free(*region) : 0;
}

// The region must be held, or the shrinker might be giving its addresses to another heap.
Address RegionTable::touch_free(RegionIndex region) {
  if (!free_.take_exactly(region, 1) || !hold_taken(region, 1)) return 0;
  memory_.touch(region);
  free_.add(region, 1);
  const Address address = geometry_.first_object(region);
  return claim_fault(address) ? address : 0;
}

void RegionTable::discard_free_memory(const std::function<bool()>& goes_on) {
  for (Address end = geometry_.range().end; end > geometry_.range().begin && goes_on();) {
    const Range chunk = memory_.chunk_at(end - 1);
    discard_if_free(chunk);
    if (memory_.grows() && memory_.holds(chunk.begin) && !memory_.is_touched(chunk.begin))
      give_back_if_untouched(memory_.extent_at(chunk.begin));
    end = chunk.begin;
  }
}

void RegionTable::discard_if_free(Range chunk) {
  if (!memory_.is_touched(chunk.begin)) return;
  const RegionIndex first = geometry_.index_of(chunk.begin);
  const RegionIndex end = geometry_.index_of(chunk.end);
  RegionIndex taken = first;
  while (taken < end && (free_.take_exactly(taken, 1) || islands_.take_vacant(taken))) ++taken;
  if (taken == end) {
    std::vector<Range> unused{chunk};
    for (RegionIndex i = first; i < end; ++i) {
      if (quarantine_) quarantine_->discharge(i);
      for (const Range island : islands_.in(i)) {
        unused.back().end = island.begin - kHeaderSize;
        unused.push_back({island.end - kHeaderSize, chunk.end});
      }
    }
    memory_.discard(chunk, unused);
  }
  for (RegionIndex i = first; i < taken; ++i) add_free(i, 1);
}

void RegionTable::give_back_if_untouched(Range extent) {
  const RegionIndex first = geometry_.index_of(extent.begin);
  const std::size_t count = extent.size() / geometry_.region_size();
  if (!free_.take_exactly(first, count)) return;
  bool has_pages = false;
  for (RegionIndex i = first; i < first + count; ++i) has_pages |= is_touched(i);
  if (!has_pages) memory_.give_back(extent);
  free_.add(first, count);
}

std::vector<RegionIndex> RegionTable::in_use() const {
  std::vector<RegionIndex> found;
  for (RegionIndex i = 0; i < geometry_.count(); ++i) {
    if (starts_objects(i)) found.push_back(i);
  }
  return found;
}

RegionCounts RegionTable::counts() const {
  RegionCounts counts;
  for (std::size_t kind = 0; kind < counts.by_kind.size(); ++kind)
    counts.by_kind[kind] = count(static_cast<RegionKind>(kind));
  return counts;
}

std::size_t RegionTable::used() const { return counts().used(); }

void RegionTable::assign(RegionIndex first, std::size_t count, const Region& region) {
  const auto adjust = [&](RegionKind kind, std::size_t change) {
    if (kind == RegionKind::free) return;
    ++thread_sharing.atomics;
    used_[static_cast<std::size_t>(kind)].fetch_add(change, std::memory_order_relaxed);
  };
  adjust(regions_[first].kind, 0 - count);
  adjust(region.kind, count);
  for (RegionIndex i = first; i < first + count; ++i) {
    std::atomic_ref{regions_[i].kind}.store(region.kind, std::memory_order_relaxed);
    regions_[i].objects = region.objects;
    if (region.kind == RegionKind::free) continue;
    if (kChecked && quarantine_) quarantine_->discharge(i);
    memory_.touch(i);
  }
}

}  // namespace tessera::internals
