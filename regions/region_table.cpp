#include <fmt/core.h>

#include <tessera/regions/errors.hpp>
#include <tessera/regions/object.hpp>
#include <tessera/regions/region_table.hpp>

namespace tessera {

RegionTable::RegionTable(const HeapMemoryOptions& options)
    : reservation_{options.size},
      geometry_{reservation_.range().begin, options.size / options.region_size,
                options.region_size},
      memory_{{pointer_to(geometry_.range().begin), geometry_.range().size()}, options.pretouch},
      scribble_{options.scribble},
      regions_{geometry_} {
  register_builtin_types();
  free_.add(0, geometry_.count());
  counts_[static_cast<std::size_t>(RegionKind::free)] = geometry_.count();
}

std::optional<RegionIndex> RegionTable::take(RegionKind kind, std::size_t keep_free) {
  const std::scoped_lock lock{mutex_};
  if (count(RegionKind::free) <= keep_free) return std::nullopt;
  const auto index = free_.take_lowest(1);
  if (index) {
    const Address first = geometry_.first_object(*index);
    assign(*index, {kind, {first, first}});
  }
  return index;
}

Range RegionTable::take_humongous(std::size_t object_size, std::size_t keep_free) {
  const std::size_t needed = geometry_.regions_for(object_size);
  const std::scoped_lock lock{mutex_};
  if (count(RegionKind::free) < needed + keep_free) return {};
  const auto first = free_.take_highest(needed);
  if (!first) return {};
  const Range object{geometry_.first_object(*first), geometry_.first_object(*first) + object_size};
  for (std::size_t i = 0; i < needed; ++i) assign(*first + i, {RegionKind::humongous, object});
  return object;
}

void RegionTable::release(RegionIndex index) {
  const std::scoped_lock lock{mutex_};
  if (!starts_objects(index))
    fail(fmt::format("region {} cannot be freed: it starts nothing", index));
  const Range objects = regions_[index].objects;
  if (scribble_) scribble(objects);
  identities_.take(index);
  const std::size_t count = geometry_.regions_for(objects.size());
  for (std::size_t i = 0; i < count; ++i) assign(index + i, {});
  free_.add(index, count);
}

void RegionTable::promote(RegionIndex index) {
  const std::scoped_lock lock{mutex_};
  const Region& region = regions_[index];
  if (region.kind == RegionKind::free || region.kind == RegionKind::humongous) {
    fail(fmt::format("region {} cannot be promoted: it is free or humongous", index));
  }
  assign(index, {RegionKind::old, region.objects});
}

void RegionTable::reset(std::span<const Region> used) {
  const std::scoped_lock lock{mutex_};
  free_ = {};
  for (RegionIndex i = 0; i < geometry_.count(); ++i) {
    assign(i, i < used.size() ? used[i] : Region{});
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
  const std::scoped_lock lock{mutex_};
  RegionCounts counts;
  for (std::size_t kind = 0; kind < counts_.size(); ++kind) counts.by_kind[kind] = counts_[kind];
  return counts;
}

std::size_t RegionTable::longest_free_run() const {
  const std::scoped_lock lock{mutex_};
  return free_.longest();
}

void RegionTable::assign(RegionIndex index, const Region& region) {
  counts_[static_cast<std::size_t>(regions_[index].kind)].fetch_sub(1, std::memory_order_relaxed);
  counts_[static_cast<std::size_t>(region.kind)].fetch_add(1, std::memory_order_relaxed);
  regions_[index] = region;
}

}  // namespace tessera
