#include <tessera/regions/object/object.hpp>
#include <tessera/runtime/collectors/toolkit/evacuation/pins.hpp>

namespace tessera::internals {
namespace {

// Each costs every young pause a little, and may hold on to garbage.
constexpr std::size_t kMostUnpinnedIslands = 64;

}  // namespace

ObjectsByRegion pinned_objects(const GlobalTable& globals, const RegionGeometry& geometry,
                               const std::function<bool(RegionIndex)>& is_wanted) {
  ObjectsByRegion found;
  for (const GlobalTable::Cell* pin : globals.pins()) {
    if (!is_object(pin->ref)) continue;
    const Address object = target_of(pin->ref);
    if (const RegionIndex region = geometry.index_of(object); is_wanted(region))
      found[region].push_back({object, object + size_of(object)});
  }
  for (auto& [region, objects] : found) {
    std::ranges::sort(objects, {}, &Range::begin);
    objects.erase(std::unique(objects.begin(), objects.end()), objects.end());
  }
  return found;
}

// A Reference is no island, since its weak slot would then be a root.
bool suit_as_islands(std::span<const Range> objects, const RegionGeometry& geometry) {
  std::size_t bytes = 0;
  for (const Range object : objects) {
    if (header_at(object.begin).layout().role >= Role::soft) return false;
    bytes += object.size();
  }
  return bytes < geometry.region_size() / 2;
}

std::vector<RegionIndex> vacant_with_unpinned_islands(const RegionTable& regions,
                                                      const GlobalTable& globals) {
  const Islands& islands = regions.islands();
  if (islands.vacant() == 0) return {};
  const auto is_vacant = [&](RegionIndex i) { return regions[i].kind == RegionKind::free; };
  ObjectsByRegion pinned = pinned_objects(globals, regions.geometry(), is_vacant);
  const auto unpinned = [&](RegionIndex i) { return islands.in(i).size() - pinned[i].size(); };

  std::vector<RegionIndex> found;
  for (const auto& [region, objects] : islands.all()) {
    if (is_vacant(region) && unpinned(region) != 0) found.push_back(region);
  }
  std::ranges::sort(found, std::greater{}, unpinned);
  return found;
}

Unmovable::Unmovable(RegionTable& regions, const GlobalTable& globals,
                     const CollectionSet& collection_set, bool may_add_islands)
    : geometry_{regions.geometry()}, islands_{regions.islands()} {
  ObjectsByRegion pinned = pinned_objects(
      globals, geometry_, [&](RegionIndex i) { return collection_set.has_region(i); });
  for (const auto& [region, islands] : islands_.all()) {
    if (collection_set.has_region(region)) pinned.try_emplace(region);
  }
  for (const auto& [region, objects] : pinned) {
    add_islands(region, objects, may_add_islands);
    if (islands_.in(region).empty()) continue;
    with_islands_.push_back(region);
    for (const Range island : islands_.in(region)) {
      header_at(island.begin) = header_at(island.begin).self_forwarded();
      island_bytes_ += island.size();
    }
  }
}

void Unmovable::add_islands(RegionIndex region, std::span<const Range> pinned, bool may_add) {
  std::vector<Range> together;
  std::ranges::set_union(islands_.in(region), pinned, std::back_inserter(together), {},
                         &Range::begin, &Range::begin);
  if (together.empty()) return;
  if (may_add && together.size() - pinned.size() <= kMostUnpinnedIslands &&
      suit_as_islands(together, geometry_))
    return islands_.set(region, std::move(together));
  to_retain_.push_back(region);
  for (const Range object : pinned) others_.push_back(object.begin);
}

void Unmovable::finish(const std::function<bool(RegionIndex)>& is_retained,
                       const MarkBitmap& self_forwarded) const {
  for (const RegionIndex region : with_islands_) {
    const bool needs_marks = is_retained(region);
    for (const Range island : islands_.in(region)) {
      if (needs_marks) {
        self_forwarded.mark(island.begin);
      } else {
        header_at(island.begin) = header_at(island.begin).restored();
      }
    }
  }
}

}  // namespace tessera::internals
