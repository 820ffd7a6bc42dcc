#pragma once

#include <tessera/experiments/analysis/log_reader.hpp>
#include <tessera/experiments/report/page/page.hpp>

namespace tessera::experiments {

/// A choice of the slowest steps, each divided into its parts. A log with no requests gets its
/// longest pauses instead.
void add_slow_steps(Page& page, const Log& log);

}  // namespace tessera::experiments
