#pragma once

#include <tessera/experiments/io/toml_file.hpp>
#include <tessera/workloads/workload.hpp>

namespace tessera::experiments {

/// The workload that a TOML text describes. Throws a ConfigurationError with the key and the line.
const workloads::WorkloadKind& described_workload(const std::string& text, const Path& file);

/// A built-in workload, or the one in a .toml file.
const workloads::WorkloadKind& load_workload(const std::string& name);

}  // namespace tessera::experiments
