#pragma once

#include <tessera/runtime/world/pause.hpp>

namespace tessera::internals::hprof {

/// Writes a whole dump of what is alive. Throws std::system_error.
void write_dump(int file, World& world, Pause& pause);

}  // namespace tessera::internals::hprof
