#pragma once

#include <tessera/experiments/io/files.hpp>
#include <tessera/regions/internal_names.hpp>
#include <tessera/workloads/workload.hpp>

namespace tessera::traces {

/// Opens a trace, which stays open for as long as the process lasts. Throws a ConfigurationError
/// that says what is wrong with the file, as a run does that comes to a damaged part.
const workloads::WorkloadKind& trace_workload(const experiments::Path& path);

}  // namespace tessera::traces
