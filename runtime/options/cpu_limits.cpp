#include <algorithm>
#include <fstream>
#include <thread>

#include <sched.h>

#include <tessera/runtime/options/cpu_limits.hpp>

namespace tessera {
namespace {

/// No limit is written "max" in version 2, and -1 in version 1.
std::optional<unsigned> quota_in(const std::filesystem::path& group, bool is_version_2) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (is_version_2) {
    std::ifstream{group / "cpu.max"} >> quota >> period;
  } else {
    std::ifstream{group / "cpu.cfs_quota_us"} >> quota;
    std::ifstream{group / "cpu.cfs_period_us"} >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<unsigned>((quota + period - 1) / period);
}

}  // namespace

// A container may see its own group at the top of the mount, so a missing folder is passed over.
std::optional<unsigned> cpu_quota(const std::filesystem::path& root) {
  std::optional<unsigned> tightest;
  std::ifstream groups{root / "proc/self/cgroup"};
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    const bool is_version_2 = controllers.empty();
    if (!is_version_2 && (',' + controllers + ',').find(",cpu,") == std::string::npos) continue;
    const std::filesystem::path mount = root / "sys/fs/cgroup" / (is_version_2 ? "" : "cpu");
    for (auto group = std::filesystem::path{path}.relative_path();; group = group.parent_path()) {
      const auto quota = quota_in(mount / group, is_version_2);
      if (quota && (!tightest || quota < tightest)) tightest = quota;
      if (group.empty()) break;
    }
  }
  return tightest;
}

unsigned available_cores() {
  static const std::optional<unsigned> quota = cpu_quota("/");
  cpu_set_t mask;
  // The call fails only on a machine with more cores than the mask has bits.
  const unsigned cores = sched_getaffinity(0, sizeof mask, &mask) == 0
                             ? static_cast<unsigned>(CPU_COUNT(&mask))
                             : std::thread::hardware_concurrency();
  return std::min(cores, quota.value_or(cores));
}

}  // namespace tessera
