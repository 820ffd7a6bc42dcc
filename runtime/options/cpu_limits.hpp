#pragma once

#include <filesystem>
#include <optional>

namespace tessera {

/// The cores that this process may use: the fewer of its affinity mask and its cgroups' quota.
unsigned available_cores();

/// The tightest CPU quota of the process's cgroups, version 1 or 2, rounded up to whole cores.
/// `root` is where /proc and /sys are.
std::optional<unsigned> cpu_quota(const std::filesystem::path& root);

}  // namespace tessera
