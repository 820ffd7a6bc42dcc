#pragma once

#include <string>

#include <tessera/runtime/mutators/mutator.hpp>

namespace tessera::internals {

/// Stops the world, and writes what is alive in HotSpot's HPROF format, to a file that only its
/// owner may read. A file that is there is replaced once the new one is whole. Throws
/// std::system_error, which names the file.
void dump_heap(Mutator& m, const std::string& path);

/// For `--heap-dump-on-oom`. It replaces no file, and reports on standard error in place of
/// throwing.
void dump_heap_for_shortage(Mutator& m) noexcept;

}  // namespace tessera::internals
