#include <fstream>

#include <fmt/format.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <tessera/runtime/events/machine.hpp>
#include <tessera/runtime/options/cpu_limits.hpp>

namespace tessera {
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

}  // namespace tessera
