#pragma once

#include <tessera/regions/hole_space.hpp>
#include <tessera/runtime/events/records.hpp>

namespace tessera::internals {

/// Describes every region. It is for pauses, and leaves out the remembered sets. `holes` may be
/// null.
Census take_census(const RegionTable& regions, const HoleSpace* holes);

/// A census takes time for each region, so a heap of many regions has fewer.
inline Duration time_between_censuses(std::size_t regions) {
  using namespace std::chrono_literals;
  return std::max<Duration>(20ms, 50us * regions);
}

}  // namespace tessera::internals
