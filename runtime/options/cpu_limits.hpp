#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <vector>

namespace tessera::internals {

/// The most that Linux can be built for.
inline constexpr unsigned kMostCpus = 8192;

/// The cores that this process may use: the fewer of its affinity mask and its cgroups' quota.
/// A list of CPUs stands in for the mask. Throws a ConfigurationError if one of them is barred.
unsigned available_cores(std::string_view cpu_list = {});

/// The calling thread's affinity mask: the first reads it, and the second sets it.
std::vector<unsigned> own_cpus();
void run_on(std::span<const unsigned> cpus);

/// The tightest CPU quota of the process's cgroups, version 1 or 2, rounded up to whole cores.
/// `root` is where /proc and /sys are.
std::optional<unsigned> cpu_quota(const std::filesystem::path& root);

}  // namespace tessera::internals
