#include <fstream>
#include <map>
#include <set>

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <tessera/runtime/events/log/machine.hpp>
#include <tessera/runtime/options/cpu_limits.hpp>

namespace tessera {
namespace {

std::string first_line_of(const char* path) {
  std::ifstream file{path};
  std::string line;
  return std::getline(file, line) ? line : "unknown";
}

}  // namespace

std::string cpu_model(std::istream& cpuinfo) {
  // Arm gives numbers in place of a name, and one chip may have several kinds of core.
  std::set<std::string> arm_cores;
  std::map<std::string, std::string> values;
  for (std::string line; std::getline(cpuinfo, line);) {
    const std::size_t colon = line.find(':');
    if (colon == std::string::npos) continue;
    const std::string key = boost::trim_copy(line.substr(0, colon));
    const std::string& value = values[key] = boost::trim_copy(line.substr(colon + 1));
    if (key == "CPU revision") {
      arm_cores.insert(fmt::format("implementer {} part {} variant {} revision {}",
                                   values["CPU implementer"], values["CPU part"],
                                   values["CPU variant"], value));
    }
  }
  if (!arm_cores.empty()) return fmt::format("Arm {}", fmt::join(arm_cores, " + "));
  // POWER and RISC-V have the last two.
  for (const char* key : {"model name", "cpu", "uarch"}) {
    if (values.contains(key)) return values[key];
  }
  return "unknown";
}

Machine Machine::describe() {
  utsname system{};
  uname(&system);
  std::ifstream cpuinfo{"/proc/cpuinfo"};
  return {.cpu = cpu_model(cpuinfo),
          .cores = available_cores(),
          .memory_bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
          .system = fmt::format("{} {} {}", system.sysname, system.release, system.machine),
          .huge_pages = first_line_of("/sys/kernel/mm/transparent_hugepage/enabled"),
          .compiler = TESSERA_COMPILER};
}

}  // namespace tessera
