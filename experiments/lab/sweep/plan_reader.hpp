#pragma once

// docs/laboratory.md describes the file and the flags that make a plan.

#include <tessera/experiments/lab/sweep/plan.hpp>

namespace tessera::experiments {

/// What the command's first argument says: the entries of a plan's file, or one for the workloads.
std::vector<Entry> entries_for_target(const std::string& target);

/// A later entry replaces an earlier one of its key. Throws a ConfigurationError with the place.
Plan plan_from(const std::vector<Entry>& entries);

}  // namespace tessera::experiments
