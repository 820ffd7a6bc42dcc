#include <algorithm>
#include <fstream>
#include <map>
#include <set>

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <tessera/runtime/events/log/cpu_layout.hpp>
#include <tessera/runtime/events/log/machine.hpp>
#include <tessera/runtime/options/cpu_limits.hpp>

namespace tessera::internals {
namespace {

std::string first_line_of(const std::filesystem::path& path) {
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

void Machine::read_cpus(std::span<const unsigned> cpus, const std::filesystem::path& root) {
  std::set<int> all_sockets;
  std::set<int> all_nodes;
  std::map<int, unsigned> threads_by_core;
  std::set<std::string> governors;
  for (const CpuSeat& seat : read_cpu_layout(cpus, root)) {
    all_sockets.insert(seat.socket);
    all_nodes.insert(seat.node);
    threads_per_core = std::max(threads_per_core, ++threads_by_core[seat.core]);
    governors.insert(first_line_of(folder_of_cpu(seat.cpu, root) / "cpufreq/scaling_governor"));
  }
  sockets = static_cast<unsigned>(all_sockets.size());
  nodes = static_cast<unsigned>(all_nodes.size());
  governor = fmt::to_string(fmt::join(governors, " + "));
  std::ifstream{root / "proc/loadavg"} >> load;
  std::ifstream cpuinfo{root / "proc/cpuinfo"};
  cpu = cpu_model(cpuinfo);
}

Machine Machine::describe() {
  utsname system{};
  uname(&system);
  Machine machine{
      .cores = available_cores(),
      .memory_bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
      .system = fmt::format("{} {} {}", system.sysname, system.release, system.machine),
      .huge_pages = first_line_of("/sys/kernel/mm/transparent_hugepage/enabled"),
      .compiler = TESSERA_COMPILER};
  machine.read_cpus(own_cpus(), "/");
  return machine;
}

}  // namespace tessera::internals
