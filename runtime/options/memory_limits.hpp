#pragma once

#include <cstddef>
#include <filesystem>

namespace tessera {

/// The least of the machine's memory and the limits of the process's cgroups, version 1 or 2.
/// `root` is where /proc and /sys are.
std::size_t available_memory(const std::filesystem::path& root = "/");

/// How far a heap that was given no size may grow.
std::size_t default_heap_limit();

}  // namespace tessera
