#pragma once

#include <array>
#include <string_view>

#include <tessera/regions/internal_names.hpp>
#include <tessera/runtime/events/log/cpu_layout.hpp>

namespace tessera::experiments {

/// The ways to choose some of a machine's CPUs, the default first. docs/laboratory.md has each.
inline constexpr std::array<std::string_view, 3> kCpuPlacements{"compact", "separate", "spread"};

/// The first `count` in that order. Each choice has those for any smaller count in it.
std::vector<unsigned> choose_cpus(std::vector<CpuSeat> seats, std::size_t count,
                                  std::string_view placement);

}  // namespace tessera::experiments
