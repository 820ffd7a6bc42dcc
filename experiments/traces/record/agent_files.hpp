#pragma once

#include <tessera/experiments/io/files.hpp>

namespace tessera::traces {

/// Writes out the agent, which the command carries in itself so that it works wherever it is put.
/// Throws a ConfigurationError if ASM is not installed.
void write_agent_files(const experiments::Path& folder);

}  // namespace tessera::traces
