#include <algorithm>
#include <array>
#include <fstream>

#include <fmt/format.h>
#include <sched.h>

#include <tessera/regions/errors.hpp>
#include <tessera/runtime/options/cgroups.hpp>
#include <tessera/runtime/options/cpu_limits.hpp>
#include <tessera/runtime/options/quantities.hpp>

namespace tessera::internals {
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

/// A plain cpu_set_t has 1,024 bits, and a kernel that knows of more CPUs refuses to fill it.
using CpuMask = std::array<cpu_set_t, kMostCpus / CPU_SETSIZE>;

// By trial, since this thread's own mask may be narrower than what the process is allowed.
void require_usable(std::span<const unsigned> cpus) {
  const std::vector<unsigned> before = own_cpus();
  run_on(cpus);
  const std::vector<unsigned> granted = own_cpus();
  run_on(before);
  for (const unsigned cpu : cpus) {
    if (!std::ranges::binary_search(granted, cpu))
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

std::vector<unsigned> own_cpus() {
  CpuMask mask{};
  sched_getaffinity(0, sizeof mask, mask.data());
  std::vector<unsigned> cpus;
  for (unsigned cpu = 0; cpu < kMostCpus; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(cpu);
  }
  return cpus;
}

void run_on(std::span<const unsigned> cpus) {
  CpuMask mask{};
  for (const unsigned cpu : cpus) CPU_SET_S(cpu, sizeof mask, mask.data());
  sched_setaffinity(0, sizeof mask, mask.data());
}

unsigned available_cores(std::string_view cpu_list) {
  static const std::optional<unsigned> quota = cpu_quota("/");
  const std::vector<unsigned> listed = parse_cpu_list(cpu_list);
  if (!listed.empty()) require_usable(listed);
  const auto cores = static_cast<unsigned>(
      std::max<std::size_t>((listed.empty() ? own_cpus() : listed).size(), 1));
  return std::min(cores, quota.value_or(cores));
}

}  // namespace tessera::internals
