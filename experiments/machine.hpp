#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace tessera::experiments {

struct Machine {
  std::string cpu;
  unsigned cores = 0;
  std::size_t memory_bytes = 0;
  std::string system;
  std::string huge_pages;
  std::string compiler;

  static Machine describe();
};

/// What jemalloc has handed out. A sanitizer build has its own allocator, and no such figure.
std::optional<std::size_t> native_bytes();

}  // namespace tessera::experiments
