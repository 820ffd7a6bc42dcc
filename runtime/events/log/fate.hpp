#pragma once

// Only a process's parent learns how it ended, and a script seldom passes that on. So under the
// laboratory each process tells its own fate, in a file that it keeps locked while it lives.

#include <cstdint>

namespace tessera::internals {

/// The laboratory sets this to a folder. A process's file there is named "fate.PID".
inline constexpr const char* kFatesVariable = "TESSERA_FATES";

/// What the file holds once the process has ended. It stays empty after SIGKILL or `_exit`.
struct Fate {
  bool was_signalled = false;
  std::uint8_t status = 0;  // or the signal
};

/// Does nothing without that variable, or when it is called again. It catches only the signals
/// that the program has left to their default, and they still end the process.
void tell_fate_if_asked();

}  // namespace tessera::internals
