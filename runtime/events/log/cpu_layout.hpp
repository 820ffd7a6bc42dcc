#pragma once

#include <filesystem>
#include <span>
#include <vector>

namespace tessera::internals {

/// Where a hardware thread lies. The numbers say only which CPUs are together.
struct CpuSeat {
  unsigned cpu = 0;
  int socket = 0;
  int node = 0;
  int core = 0;
};

/// A CPU of which the kernel says nothing is a core of its own, on the first socket and node.
/// `root` is where /sys is.
std::vector<CpuSeat> read_cpu_layout(std::span<const unsigned> cpus,
                                     const std::filesystem::path& root = "/");

/// Such as /sys/devices/system/cpu/cpu3.
std::filesystem::path folder_of_cpu(unsigned cpu, const std::filesystem::path& root);

}  // namespace tessera::internals
