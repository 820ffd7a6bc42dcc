#pragma once

#include <tessera/experiments/run/run.hpp>

namespace tessera::experiments {

/// A flag of `tessera run` that is about the work, and not the heap.
struct RunFlag {
  std::string flag;  // without its dashes
  std::string value_name;
  std::string help;
  void (*set)(RunPlan&, const std::string& text);  // throws ConfigurationError
};

const std::vector<RunFlag>& run_flags();

/// Null for any other flag.
const RunFlag* find_run_flag(std::string_view flag);

/// Like parse_duration, but "0s" is allowed, and more than a year is not.
Duration parse_span(const std::string& text);

}  // namespace tessera::experiments
