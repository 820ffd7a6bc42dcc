#pragma once

#include <tessera/experiments/lab/trial.hpp>

namespace tessera::experiments {

/// Runs a user's program, steered through TESSERA_OPTIONS and measured from its event logs. A
/// test replaces `executor`, so that time is up when it chooses.
Trial run_program(const Subject& subject, const Settings& settings, const Path& folder,
                  const std::function<Ending(const Command&, const Path&)>& executor = execute);

}  // namespace tessera::experiments
