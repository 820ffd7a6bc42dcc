#pragma once

#include <tessera/experiments/io/files.hpp>
#include <tessera/regions/internal_names.hpp>
#include <tessera/workloads/described.hpp>

namespace tessera::experiments {

/// The ways to a workload, in one of the command's two builds of them: see CMakeLists.txt here.
struct Programs {
  const workloads::WorkloadKind& (*built_in)(std::string_view name);
  const workloads::WorkloadKind& (*described)(workloads::Description description);
  const workloads::WorkloadKind& (*trace)(const Path& path);
};

/// The build with the load barrier, which suits every collector.
extern const Programs kPrograms asm("tessera_programs");

/// The fastest build that suits the collector of these options. Throws ConfigurationError.
const Programs& programs_for(const HeapOptions& options);

}  // namespace tessera::experiments
