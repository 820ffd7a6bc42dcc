#pragma once

#include <cstddef>
#include <filesystem>
#include <iosfwd>
#include <span>
#include <string>

namespace tessera::internals {

/// What a result or a log says of where it was made.
struct Machine {
  std::string cpu;
  unsigned cores = 0;  // this and the next four are of the CPUs that the process may use
  unsigned sockets = 0;
  unsigned nodes = 0;
  unsigned threads_per_core = 0;
  std::string governor;
  double load = 0;  // the mean over the last minute
  std::size_t memory_bytes = 0;
  std::string system;
  std::string huge_pages;
  std::string compiler;

  static Machine describe();

  /// Fills in what depends on the CPUs. `root` is where /proc and /sys are.
  void read_cpus(std::span<const unsigned> cpus, const std::filesystem::path& root);
};

/// The model of the processor, from the text of /proc/cpuinfo.
std::string cpu_model(std::istream& cpuinfo);

}  // namespace tessera::internals
