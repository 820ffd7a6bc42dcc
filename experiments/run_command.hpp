#pragma once

#include <tessera/experiments/run.hpp>

namespace tessera::experiments {

enum ExitStatus : std::uint8_t { kSuccess = 0, kFailedCheck = 1, kBadUsage = 2, kOutOfMemory = 3 };

/// `tessera run`: one workload, or "all". Throws ConfigurationError and OutOfMemory.
ExitStatus run_command(std::string_view workload, const RunPlan& settings, bool as_json);

/// Writes to standard output, and throws if that fails.
void print(std::string_view text);

}  // namespace tessera::experiments
