#include <charconv>
#include <fstream>

#include <fmt/format.h>

#include <tessera/runtime/events/log/cpu_layout.hpp>

namespace tessera::internals {

std::filesystem::path folder_of_cpu(unsigned cpu, const std::filesystem::path& root) {
  return root / fmt::format("sys/devices/system/cpu/cpu{}", cpu);
}

std::vector<CpuSeat> read_cpu_layout(std::span<const unsigned> cpus,
                                     const std::filesystem::path& root) {
  std::vector<CpuSeat> seats;
  for (const unsigned cpu : cpus) {
    const std::filesystem::path folder = folder_of_cpu(cpu, root);
    CpuSeat& seat = seats.emplace_back(CpuSeat{.cpu = cpu, .core = static_cast<int>(cpu)});
    std::ifstream{folder / "topology/physical_package_id"} >> seat.socket;
    // A core goes by the first of its threads, since `core_id` repeats from one die to the next.
    std::ifstream{folder / "topology/thread_siblings_list"} >> seat.core;
    std::error_code missing;
    for (const auto& entry : std::filesystem::directory_iterator{folder, missing}) {
      const std::string name = entry.path().filename();
      if (name.starts_with("node"))
        std::from_chars(name.data() + 4, name.data() + name.size(), seat.node);
    }
  }
  return seats;
}

}  // namespace tessera::internals
