#pragma once

#include <tessera/experiments/lab/sweep/plan.hpp>
#include <tessera/experiments/lab/tune/tuning.hpp>

namespace tessera::experiments {

using RunTrial = std::function<Trial(const Subject&, const Settings&, const Path& folder)>;

/// Throws if no candidate works. A test replaces `run` with a subject whose truth it knows.
Tuning tune(Plan plan, const TuneOptions& options, const RunTrial& run = run_trial);

}  // namespace tessera::experiments
