#pragma once

#include <cstddef>
#include <filesystem>

namespace tessera::internals {

/// The least of the machine's memory, the limits of the process's cgroups, version 1 or 2, and what
/// the kernel will commit. `root` is where /proc and /sys are.
std::size_t available_memory(const std::filesystem::path& root = "/");

/// How far a heap that was given no size may grow.
std::size_t default_heap_limit(std::size_t region_size);

}  // namespace tessera::internals
