#include <fmt/format.h>

#include <tessera/runtime/collectors/toolkit/sweep.hpp>

namespace tessera::internals {

std::size_t Sweeper::reserve_against(MemoryRequest request) const {
  return request.needed > kLargeObject || request.is_last_chance
             ? 0
             : divide_up(toolkit_.regions.capacity(), 32);
}

void Sweeper::note_failure(MemoryRequest request) {
  const std::size_t free = in_usable_regions(request) + space_.hole_bytes();
  if (free >= request.needed && !Exhaustion::is_nearly_full(free, toolkit_.sizing.bytes()))
    ++fragmentation_collections_;
}

void Sweeper::sweep(const Team& team, const SweepSource& source) {
  space_.forget_holes();
  std::vector<std::size_t> largest(toolkit_.geometry.count());
  std::vector<RegionIndex> old = toolkit_.regions.in_use();
  std::erase_if(old, [&](RegionIndex i) { return toolkit_.regions[i].kind != RegionKind::old; });
  team.for_each("sweep", old.size(),
                [&](unsigned, std::size_t i) { largest[i] = sweep_region(old[i], source); });
  largest_in_a_region_ = std::ranges::max(largest);
}

/// Returns its largest hole.
std::size_t Sweeper::sweep_region(RegionIndex region, const SweepSource& source) const {
  const Range bounds = toolkit_.geometry.bounds(region);
  const std::size_t live = source.live_bytes(region);
  if (live == 0) {
    if (source.on_freed) source.on_freed(bounds);
    source.release ? source.release(region) : toolkit_.regions.release(region);
    return 0;
  }
  IdentityTable& identities = toolkit_.regions.identities();
  if (const auto entries = identities.take(region))
    identities.restore(*entries, [&](Address a) { return source.marks.is_marked(a) ? a : 0; });

  HoleLists holes;
  std::size_t largest = 0;
  Address end = toolkit_.geometry.first_object(region);  // of the live objects so far
  const auto close_gap = [&](Address next) {
    const Range hole{end, next};
    if (hole.size() < HoleLists::kSmallestHole) return;
    if (toolkit_.regions.scribbles()) scribble(hole);
    if (source.on_freed) source.on_freed(hole);
    holes.add(hole);
    largest = std::max(largest, hole.size());
  };
  // The objects of a region that is as good as full are not even read.
  if (bounds.size() - live > bounds.size() / 256) {
    source.marks.for_each_marked(bounds, [&](Address object) {
      __builtin_prefetch(pointer_to(object + 1_KiB));
      close_gap(object);
      end = object + size_of(object);
    });
    close_gap(bounds.end);
  }
  space_.add_holes(region, holes);
  return largest;
}

void Sweeper::free_dead_humongous(const SweepSource& source) {
  for (const RegionIndex region : toolkit_.regions.in_use()) {
    const auto [kind, object] = toolkit_.regions[region];
    if (kind != RegionKind::humongous || source.marks.is_marked(object.begin)) continue;
    if (source.on_freed)
      source.on_freed(
          {toolkit_.geometry.start_of(region), align_up(object.end, MarkBitmap::kBlockSize)});
    toolkit_.regions.release(region);
  }
}

std::size_t Sweeper::free_bytes() const {
  return space_.hole_bytes() +
         toolkit_.regions.count(RegionKind::free) * toolkit_.geometry.region_size();
}

std::size_t Sweeper::in_usable_regions(MemoryRequest request) const {
  return less_by(toolkit_.regions.count(RegionKind::free), reserve_against(request)) *
         toolkit_.geometry.region_size();
}

std::size_t Sweeper::largest_hole() const {
  return std::max(largest_in_a_region_,
                  toolkit_.regions.longest_free_run() * toolkit_.geometry.region_size());
}

void Sweeper::report(Figures& figures) const {
  figures["free_bytes"] = static_cast<double>(free_bytes());
  figures["largest_hole_bytes"] = static_cast<double>(largest_hole());
  figures["fragmentation_collections"] = static_cast<double>(fragmentation_collections_);
}

std::string Sweeper::shortage_note() const {
  return fmt::format(" ({} is free, and the largest hole is {})", format_size(free_bytes()),
                     format_size(largest_hole()));
}

}  // namespace tessera::internals
