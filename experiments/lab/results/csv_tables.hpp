#pragma once

#include <tessera/experiments/io/table.hpp>
#include <tessera/experiments/lab/results/results.hpp>

namespace tessera::experiments {

/// Every metric of each run, and of each cell with its interval.
Table runs_table(const Results& results);
Table cells_table(const Results& results);

/// Each ratio to the baseline.
Table ratios_table(const Results& results);

}  // namespace tessera::experiments
