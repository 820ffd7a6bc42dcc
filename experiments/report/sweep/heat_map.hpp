#pragma once

#include <tessera/experiments/report/sweep/sweep_grid.hpp>

namespace tessera::experiments {

/// Region size by heap size. Its colours show only what the runs have established.
Figure heat_map(const Results& results, const Group& group, const Measure& measure);

}  // namespace tessera::experiments
