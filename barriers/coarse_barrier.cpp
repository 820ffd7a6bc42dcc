#include <tessera/barriers/coarse_barrier.hpp>
#include <tessera/regions/object/object.hpp>

namespace tessera::internals {

CoarseBarrier::CoarseBarrier(const BarrierSetup& setup)
    : setup_{setup},
      starts_{setup.regions.reserved(), setup.regions.table_backing()},
      known_to_{setup.regions.geometry()} {}

void CoarseBarrier::reset(Range regions) {
  const std::size_t region_size = setup_.regions.geometry().region_size();
  for (Address at = regions.begin; at < regions.end; at += region_size) known_to_.of(at) = 0;
}

void CoarseBarrier::adopt_marks(RegionIndex region, const MarkBitmap& marks) {
  const std::scoped_lock lock{mutex_of(region)};
  const Range bounds = setup_.regions.geometry().bounds(region);
  std::copy_n(&marks.word(bounds.begin), bounds.size() / MarkBitmap::kBlockSize,
              &starts_.word(bounds.begin));
  known_to_[region] = bounds.end;
}

// A slot beyond the region's objects is an island's. The walk goes only a short way at a time,
// because a barrier cannot poll.
Address CoarseBarrier::object_of(const Ref& slot) {
  constexpr std::size_t kLongestWalk = 32_KiB;
  const Address address = address_of(&slot);
  const RegionIndex index = setup_.regions.geometry().index_of(address);
  const Region& region = setup_.regions[index];
  if (region.kind == RegionKind::humongous) return region.objects.begin;
  if (setup_.mutators_allocate_old || address >= region.objects.end) return 0;
  const std::scoped_lock lock{mutex_of(index)};
  find_starts(index, std::min(address + 1,
                              std::max(known_to_[index], region.objects.begin) + kLongestWalk));
  if (known_to_[index] <= address) return 0;
  return starts_.marked_at_or_below(address, region.objects.begin - kAlignment);
}

void CoarseBarrier::find_starts(RegionIndex region, Address end) {
  const Range objects = setup_.regions[region].objects;
  Address object = known_to_[region];
  if (object == 0) {
    starts_.clear(setup_.regions.geometry().bounds(region));
    object = objects.begin;
  }
  for (; object < std::min(end, objects.end); object += size_of(object)) {
    __builtin_prefetch(pointer_to(object + 1_KiB));
    starts_.word(object) |= MarkBitmap::bit(object);
  }
  known_to_[region] = object;
}

}  // namespace tessera::internals
