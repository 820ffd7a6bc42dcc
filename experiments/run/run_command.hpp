#pragma once

#include <tessera/experiments/io/exit_status.hpp>
#include <tessera/experiments/run/run.hpp>

namespace tessera::experiments {

/// `tessera run`: a built-in workload, one in a .toml file, or "all". Throws ConfigurationError and
/// OutOfMemory.
ExitStatus run_command(std::string_view workload, const RunPlan& settings, bool as_json);

}  // namespace tessera::experiments
