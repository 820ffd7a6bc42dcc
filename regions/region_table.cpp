#include <fmt/format.h>

#include <tessera/regions/errors.hpp>
#include <tessera/regions/object.hpp>
#include <tessera/regions/region_table.hpp>
#include <tessera/regions/sharing.hpp>

namespace tessera {

RegionTable::RegionTable(const HeapMemoryOptions& options)
    : reservation_{options.size + options.region_size -
                   std::min(options.region_size, Reservation::kUnit)},
      geometry_{align_up(reservation_.range().begin, options.region_size),
                options.size / options.region_size, options.region_size},
      placement_{geometry_, options.numa,
                 options.topology != nullptr ? *options.topology : Topology::of_this_machine()},
      memory_{{pointer_to(geometry_.range().begin), geometry_.range().size()},
              {.pretouch = options.pretouch,
               .prepare = [this](std::span<std::byte>) { placement_.place_heap(); }}},
      is_pretouched_{options.pretouch},
      scribble_{options.scribble} {
  register_builtin_types();
  free_.add(0, geometry_.count());
  if (options.initial_size != 0) set_capacity(options.initial_size / options.region_size);
}

void RegionTable::set_capacity(std::size_t regions) {
  withheld_.store(geometry_.count() - regions, std::memory_order_relaxed);
  placement_.use_lanes_for(regions);
}

void RegionTable::discard_if_free(std::size_t chunk) {
  const RegionIndex first = geometry_.index_of(touched_.bounds(chunk).begin);
  const std::size_t length = touched_.bounds(chunk).size() / geometry_.region_size();
  if (!touched_.is_touched(chunk) || !free_.take_exactly(first, length)) return;
  touched_.discard(chunk);
  free_.add(first, length);
}

Backing RegionTable::table_backing() {
  return {.pretouch = is_pretouched_, .prepare = [this](std::span<std::byte> pages) {
            placement_.place_table(pages);
            touched_.add_side_table(pages);
          }};
}

std::optional<RegionIndex> RegionTable::take(RegionKind kind, std::size_t keep_free, Where where) {
  // One busy node would otherwise fill its stripes up to the top, and leave no long run anywhere.
  const std::size_t not_singles = free_.count() / 2 + count(RegionKind::humongous);
  const RegionIndex ceiling =
      where == Where::near ? geometry_.count() - std::min(not_singles, geometry_.count()) : 0;
  if (!is_overdrawn_) keep_free += withheld();
  const auto index = free_.take_one(placement_.current_node(), ceiling, keep_free);
  if (index) {
    const Address first = geometry_.first_object(*index);
    assign(*index, 1, {kind, {first, first}});
  }
  return index;
}

Range RegionTable::take_humongous(std::size_t object_size, std::size_t keep_free) {
  const std::size_t needed = geometry_.regions_for(object_size);
  const auto first = free_.take_run(needed, keep_free + withheld());
  if (!first) return {};
  const Range object{geometry_.first_object(*first), geometry_.first_object(*first) + object_size};
  assign(*first, needed, {RegionKind::humongous, object});
  return object;
}

void RegionTable::release(RegionIndex index) {
  if (!starts_objects(index))
    fail(fmt::format("region {} cannot be freed: it starts nothing", index));
  const Range objects = regions_[index].objects;
  if (scribble_) scribble(objects);
  if (identities_.was_ever_used()) identities_.take(index);
  const std::size_t count = geometry_.regions_for(objects.size());
  assign(index, count, {});
  free_.add(index, count);
}

void RegionTable::promote(RegionIndex index) {
  const Region& region = regions_[index];
  if (region.kind == RegionKind::free || region.kind == RegionKind::humongous) {
    fail(fmt::format("region {} cannot be promoted: it is free or humongous", index));
  }
  assign(index, 1, {RegionKind::old, region.objects});
}

void RegionTable::reset(std::span<const Region> used) {
  free_.clear();
  for (RegionIndex i = 0; i < geometry_.count(); ++i) {
    assign(i, 1, i < used.size() ? used[i] : Region{});
    if (regions_[i].kind == RegionKind::free) free_.add(i, 1);
  }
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

void RegionTable::assign(RegionIndex first, std::size_t count, const Region& region) {
  const auto adjust = [&](RegionKind kind, std::size_t change) {
    if (kind == RegionKind::free) return;
    ++thread_sharing.atomics;
    used_[static_cast<std::size_t>(kind)].fetch_add(change, std::memory_order_relaxed);
  };
  adjust(regions_[first].kind, 0 - count);
  adjust(region.kind, count);
  for (RegionIndex i = first; i < first + count; ++i) {
    regions_[i] = region;
    if (region.kind != RegionKind::free) touched_.touch(i);
  }
}

}  // namespace tessera
