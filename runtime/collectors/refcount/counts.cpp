#include <tessera/runtime/collectors/refcount/counts.hpp>

namespace tessera::refcount {

void Counts::clear(const Team& team) {
  team.for_each("clear_counts", toolkit_.geometry.count(), [&](unsigned, RegionIndex region) {
    if (std::exchange(live_bytes_[region], 0) == 0) return;
    const Range bounds = toolkit_.geometry.bounds(region);
    counted_.for_each_marked(bounds, [](Address object) {
      __builtin_prefetch(pointer_to(object + 1_KiB), 1);
      header_at(object) = header_at(object).with_count(0);
    });
    counted_.clear(bounds);
  });
  for (Excess& excess : excess_) excess.counts.clear();
}

void Counts::add_excess(Address object) {
  Excess& excess = excess_for(object);
  const std::scoped_lock lock{excess.mutex};
  ++excess.counts[object];
}

bool Counts::take_excess(Address object) {
  Excess& excess = excess_for(object);
  const std::scoped_lock lock{excess.mutex};
  const auto found = excess.counts.find(object);
  if (found == excess.counts.end()) return false;
  if (--found->second == 0) excess.counts.erase(found);
  return true;
}

}  // namespace tessera::refcount
