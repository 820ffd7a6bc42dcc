#pragma once

// A sweep on several machines. They need no shared disk: a job's line holds all of the job, and the
// job prints its result as one line.

#include <tessera/experiments/io/exit_status.hpp>
#include <tessera/experiments/lab/sweep/sweep_folder.hpp>

namespace tessera::experiments {

/// Writes jobs.txt and slurm.sh. `command` is where the machines have `tessera`.
void write_job_lists(const SweepFolder& folder, const std::string& command);

/// `tessera job`.
ExitStatus job_command(const std::string& text);

/// `tessera merge`. With no files, it takes those in the sweep's folder "returned".
ExitStatus merge_command(const Path& sweep, std::vector<std::string> files);

}  // namespace tessera::experiments
