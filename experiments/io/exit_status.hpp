#pragma once

#include <cstdint>

namespace tessera::experiments {

enum ExitStatus : std::uint8_t { kSuccess = 0, kFailedCheck = 1, kBadUsage = 2, kOutOfMemory = 3 };

}  // namespace tessera::experiments
