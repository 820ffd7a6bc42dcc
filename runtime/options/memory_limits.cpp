#include <algorithm>
#include <fstream>
#include <optional>

#include <sys/resource.h>
#include <unistd.h>

#include <tessera/regions/memory/reservation.hpp>
#include <tessera/runtime/options/cgroups.hpp>
#include <tessera/runtime/options/memory_limits.hpp>

namespace tessera::internals {
namespace {

/// Only a kernel that never overcommits enforces it.
std::optional<std::size_t> commit_limit(const std::filesystem::path& root) {
  constexpr int kNever = 2;
  int mode = 0;
  std::ifstream{root / "proc/sys/vm/overcommit_memory"} >> mode;
  std::ifstream memory{root / "proc/meminfo"};
  for (std::string word; mode == kNever && memory >> word;) {
    if (std::size_t kibibytes = 0; word == "CommitLimit:" && memory >> kibibytes)
      return kibibytes * 1_KiB;
  }
  return std::nullopt;
}

}  // namespace

std::size_t available_memory(const std::filesystem::path& root) {
  auto bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const Cgroup& group : own_cgroups("memory", root)) {
    for (const char* file : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      std::size_t limit = 0;  // no limit is written "max", or is a huge number
      if (std::ifstream{group.folder / file} >> limit) bytes = std::min(bytes, limit);
    }
  }
  return std::min(bytes, commit_limit(root).value_or(bytes));
}

// The rest of the memory is for side tables and the host.
std::size_t default_heap_limit(std::size_t region_size) {
  rlimit data{};
  getrlimit(RLIMIT_DATA, &data);
  const std::size_t addresses =
      less_by(Reservation::total_size(), std::max(region_size, Reservation::kUnit));
  const auto bytes =
      std::min<std::size_t>({available_memory() / 4 * 3, data.rlim_cur / 2, addresses});
  return std::max(bytes - bytes % Reservation::kUnit, Reservation::kUnit);
}

}  // namespace tessera::internals
