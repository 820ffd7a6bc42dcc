#pragma once

#include <tessera/experiments/dumps/heap_graph.hpp>
#include <tessera/experiments/io/files.hpp>

namespace tessera::experiments::dumps {

/// Reads a dump of ours, or of HotSpot's. Throws a ConfigurationError that names the file.
HeapGraph read_dump(const Path& path);

}  // namespace tessera::experiments::dumps
