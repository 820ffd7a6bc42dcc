#include <algorithm>
#include <fstream>

#include <sys/resource.h>
#include <unistd.h>

#include <tessera/regions/reservation.hpp>
#include <tessera/runtime/options/cgroups.hpp>
#include <tessera/runtime/options/memory_limits.hpp>

namespace tessera {

std::size_t available_memory(const std::filesystem::path& root) {
  auto bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const Cgroup& group : own_cgroups("memory", root)) {
    for (const char* file : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      std::size_t limit = 0;  // no limit is written "max", or is a huge number
      if (std::ifstream{group.folder / file} >> limit) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

// The rest of the memory is for side tables and the host, and the rest of the addresses for the
// process's next heap.
std::size_t default_heap_limit() {
  rlimit data{};
  getrlimit(RLIMIT_DATA, &data);  // it counts mappings that were never touched
  const auto bytes = std::min<std::size_t>(
      {available_memory() / 4 * 3, data.rlim_cur / 2, Reservation::longest_free() / 2});
  return std::max(bytes - bytes % Reservation::kUnit, Reservation::kUnit);
}

}  // namespace tessera
