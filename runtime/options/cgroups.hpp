#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace tessera::internals {

struct Cgroup {
  std::filesystem::path folder;
  bool is_version_2 = false;
};

/// The process's cgroups for one controller, with all their ancestors. A container may see its own
/// group at the top of the mount, so some folders may be missing. `root` is where /proc and /sys
/// are.
std::vector<Cgroup> own_cgroups(std::string_view controller, const std::filesystem::path& root);

}  // namespace tessera::internals
