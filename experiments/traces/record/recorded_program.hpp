#pragma once

#include <csignal>

#include <tessera/experiments/io/process.hpp>

namespace tessera::traces {

struct ProgramEnding : experiments::Ending {
  bool has_agent_failed = false;  // and said why
  bool had_program = false;       // false if, say, the main class was not found
  bool had_other_jvms = false;

  /// Ctrl-C and SIGTERM are the usual ways to end a recording, and a JVM turns them into a status.
  bool has_failed() const {
    return status != 0 && !was_stopped &&
           (was_signalled || (status != 128 + SIGINT && status != 128 + SIGTERM));
  }
};

/// Runs a command with the agent in its first JVM, and with this process's terminal and streams.
/// SIGINT and SIGTERM go to the program, and so does SIGTERM once `duration` has passed, unless
/// that is zero. `on_tick` is called several times a second. The journal is whole when this
/// returns, unless the JVM crashed. Throws ConfigurationError.
ProgramEnding run_with_agent(const std::vector<std::string>& command,
                             const experiments::Path& journal, Duration duration,
                             const std::function<void()>& on_tick);

}  // namespace tessera::traces
