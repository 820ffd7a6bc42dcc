#pragma once

// Options as text, by flag: what an axis holds, and what a run is given.

#include <tessera/experiments/run/run.hpp>

namespace tessera::experiments {

using Settings = std::map<std::string, std::string>;

struct AxisKind {
  std::string flag;
  std::string value_name;  // empty for a switch
  std::string help;
};

/// "workload", "config", "cores", "placement", the flags of a run and the options of a heap, in the
/// order of every table.
const std::vector<AxisKind>& axis_kinds();

/// One spelling for each value, so that "4m" and "4 MiB" make the same plan. Throws
/// ConfigurationError.
std::string canonical(const std::string& flag, const std::string& text);

/// Exact, in the largest unit that divides it: "256K".
std::string size_text(std::size_t bytes);

/// The factor of a heap such as "1.5x".
std::optional<double> heap_multiple(std::string_view text);

/// The factor of a heap such as "50%", which is of the workload's default.
std::optional<double> heap_share(std::string_view text);

inline bool is_relative_heap(std::string_view text) {
  return heap_multiple(text) || heap_share(text);
}

/// Empty if they have none.
std::string value_of(const Settings& settings, const std::string& flag);

/// Whether the steps come at a rate, and not back to back.
bool is_paced(const Settings& settings);

/// The count, bytes, nanoseconds or multiple that a canonical value stands for.
std::optional<double> magnitude(const std::string& text);

/// Those that decide what the program does. Runs that share them may be set against each other.
Settings work_in(Settings settings);

/// Such as "heap 128M, region-size 4M".
std::string describe(const Settings& settings);

/// Applies those that `tessera run` has flags for.
void apply_settings(const Settings& settings, RunPlan& plan);

bool is_heap_option(std::string_view flag);

}  // namespace tessera::experiments
