#pragma once

#include <tessera/experiments/io/exit_status.hpp>
#include <tessera/experiments/lab/sweep/sweep_folder.hpp>

namespace tessera::experiments {

/// Runs each job that has no result yet, and then does as `conclude`.
ExitStatus run_sweep(const SweepFolder& folder);

/// Writes the CSVs, and prints the tables. A heap that is too small is a finding, so this fails
/// only if a run was wrong or crashed, or if none ended well.
ExitStatus conclude(const SweepFolder& folder);

}  // namespace tessera::experiments
