#pragma once

#include <tessera/experiments/report/sweep/sweep_grid.hpp>

namespace tessera::experiments {

/// For the points of one workload on one kind of hardware: heat maps, throughput against the tail,
/// percentiles, and the trend along the main axis, which for cores or threads is the scaling.
std::vector<Figure> workload_figures(const Results& results, const Grid& grid,
                                     const std::string& suffix);

/// For all the points of one kind of hardware, side by side. None for a single workload.
std::vector<Figure> across_workloads(const Results& results, const Grid& grid,
                                     const std::string& suffix);

}  // namespace tessera::experiments
