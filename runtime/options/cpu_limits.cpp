#include <algorithm>
#include <fstream>
#include <thread>

#include <fmt/format.h>
#include <sched.h>

#include <tessera/regions/errors.hpp>
#include <tessera/runtime/options/cgroups.hpp>
#include <tessera/runtime/options/cpu_limits.hpp>
#include <tessera/runtime/options/quantities.hpp>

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

// By trial, since this thread's own mask may be narrower than what the process is allowed.
void require_usable(std::span<const unsigned> cpus) {
  cpu_set_t before{};
  cpu_set_t granted{};
  sched_getaffinity(0, sizeof before, &before);
  run_on(cpus);
  sched_getaffinity(0, sizeof granted, &granted);
  sched_setaffinity(0, sizeof before, &before);
  for (const unsigned cpu : cpus) {
    if (!CPU_ISSET(cpu, &granted))
      throw ConfigurationError{fmt::format("--cpus: this process cannot run on CPU {}", cpu)};
  }
}

}  // namespace

std::optional<unsigned> cpu_quota(const std::filesystem::path& root) {
  std::optional<unsigned> tightest;
  for (const Cgroup& group : own_cgroups("cpu", root)) {
    const auto quota = quota_in(group.folder, group.is_version_2);
    if (quota && (!tightest || quota < tightest)) tightest = quota;
  }
  return tightest;
}

void run_on(std::span<const unsigned> cpus) {
  cpu_set_t mask{};
  for (const unsigned cpu : cpus) CPU_SET(cpu, &mask);
  sched_setaffinity(0, sizeof mask, &mask);
}

unsigned available_cores(std::string_view cpu_list) {
  static const std::optional<unsigned> quota = cpu_quota("/");
  const std::vector<unsigned> listed = parse_cpu_list(cpu_list);
  auto cores = static_cast<unsigned>(listed.size());
  if (cores != 0) {
    require_usable(listed);
  } else {
    cpu_set_t mask;
    // The call fails only on a machine with more cores than the mask has bits.
    cores = sched_getaffinity(0, sizeof mask, &mask) == 0 ? static_cast<unsigned>(CPU_COUNT(&mask))
                                                          : std::thread::hardware_concurrency();
  }
  return std::min(cores, quota.value_or(cores));
}

}  // namespace tessera
