#include <fstream>

#include <fmt/format.h>

#include <tessera/runtime/options/cgroups.hpp>

namespace tessera::internals {

std::vector<Cgroup> own_cgroups(std::string_view controller, const std::filesystem::path& root) {
  std::vector<Cgroup> found;
  std::ifstream groups{root / "proc/self/cgroup"};
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    const bool is_version_2 = controllers.empty();
    const bool is_listed =
        (',' + controllers + ',').find(fmt::format(",{},", controller)) != std::string::npos;
    if (!is_version_2 && !is_listed) continue;
    const std::filesystem::path mount = root / "sys/fs/cgroup" / (is_version_2 ? "" : controller);
    for (auto group = std::filesystem::path{path}.relative_path();; group = group.parent_path()) {
      found.push_back({mount / group, is_version_2});
      if (group.empty()) break;
    }
  }
  return found;
}

}  // namespace tessera::internals
