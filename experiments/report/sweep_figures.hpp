#pragma once

#include <tessera/experiments/lab/sweep/results.hpp>
#include <tessera/experiments/report/figure.hpp>

namespace tessera::experiments {

using Cells = std::vector<const CellResults*>;

/// For the cells of one workload on one kind of hardware: heat maps, throughput against the tail,
/// and the trend along the main axis, which for cores or threads is the scaling.
std::vector<Figure> workload_figures(const Results& results, const Cells& cells,
                                     const std::string& suffix);

/// For all the cells of one kind of hardware, side by side. None for a single workload.
std::vector<Figure> across_workloads(const Results& results, const Cells& cells,
                                     const std::string& suffix);

}  // namespace tessera::experiments
