#include <fmt/format.h>

#include <tessera/runtime/collectors/toolkit/sizing/exhaustion.hpp>

namespace tessera::internals {

OutOfMemory Exhaustion::error(const RegionTable& regions, std::size_t requested,
                              std::size_t live_bytes, std::string_view note) {
  const RegionGeometry& geometry = regions.geometry();
  std::string reason = fmt::format(
      "no room for an object of {}: after a full collection, {} is alive in a heap of {}, and {} "
      "of its {} regions are free{}",
      format_size(requested), format_size(live_bytes), format_size(geometry.range().size()),
      less_by(regions.limit(), regions.used()), geometry.count(), note);
  reason += regions.native_tables().note();
  if (const std::size_t lost = regions.out_of_reach(); lost != 0) {
    reason += fmt::format("; {} of it is taken by other heaps, or refused by the system",
                          format_size(lost * geometry.region_size()));
  }
  if (is_hopeless()) {
    reason += fmt::format("; {} collections in a row each left under {}% of the heap to use",
                          fruitless_, kFruitlessPercent);
  }
  fruitless_ = 0;
  return OutOfMemory{reason};
}

}  // namespace tessera::internals
