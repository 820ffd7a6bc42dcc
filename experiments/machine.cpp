#include <fstream>

#include <fmt/core.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <tessera/experiments/machine.hpp>
#include <tessera/regions/errors.hpp>
#include <tessera/runtime/options/cpu_limits.hpp>

#if TESSERA_JEMALLOC
#include <jemalloc/jemalloc.h>

// Without its background thread, whichever thread calls free gives pages back to the kernel, even
// in a pause. Log buffers pass from thread to thread, so with several arenas each would grow to the
// peak, and jemalloc crashes if it cannot map a new thread's arena. One arena is enough: buffers
// come from large slabs, under locks that are split 16 ways.
const char* malloc_conf =
    "background_thread:true,max_background_threads:1,narenas:1,"
    "slab_sizes:2048-4096:32,bin_shards:2048-4096:16";
#endif

namespace tessera::experiments {
namespace {

/// The first line of a file that starts with `prefix`, from just after its colon if it has one.
std::string value_in(const char* path, std::string_view prefix) {
  std::ifstream file{path};
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(prefix)) continue;
    const std::size_t colon = line.find(": ");
    return colon == std::string::npos ? line : line.substr(colon + 2);
  }
  return "unknown";
}

}  // namespace

Machine Machine::describe() {
  utsname system{};
  uname(&system);
  return {.cpu = value_in("/proc/cpuinfo", "model name"),
          .cores = available_cores(),
          .memory_bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
          .system = fmt::format("{} {} {}", system.sysname, system.release, system.machine),
          .huge_pages = value_in("/sys/kernel/mm/transparent_hugepage/enabled", ""),
          .compiler = TESSERA_COMPILER};
}

std::optional<std::size_t> native_bytes() {
#if TESSERA_JEMALLOC
  std::uint64_t epoch = 1;  // writing it refreshes the statistics
  std::size_t allocated = 0;
  std::size_t length = sizeof allocated;
  mallctl("epoch", nullptr, nullptr, &epoch, sizeof epoch);
  mallctl("stats.allocated", &allocated, &length, nullptr, 0);
  return allocated;
#else
  return std::nullopt;
#endif
}

}  // namespace tessera::experiments
