#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>

namespace tessera {

/// What a result or a log says of where it was made.
struct Machine {
  std::string cpu;
  unsigned cores = 0;
  std::size_t memory_bytes = 0;
  std::string system;
  std::string huge_pages;
  std::string compiler;

  static Machine describe();
};

/// The model of the processor, from the text of /proc/cpuinfo.
std::string cpu_model(std::istream& cpuinfo);

}  // namespace tessera
