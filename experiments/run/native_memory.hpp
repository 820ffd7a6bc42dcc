#pragma once

#include <cstddef>
#include <optional>

namespace tessera::experiments {

/// What jemalloc has handed out. A sanitizer build has its own allocator, and no such figure.
std::optional<std::size_t> native_bytes();

}  // namespace tessera::experiments
