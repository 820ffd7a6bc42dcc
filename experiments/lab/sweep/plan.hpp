#pragma once

#include <tessera/experiments/io/toml_file.hpp>
#include <tessera/experiments/lab/subject.hpp>

namespace tessera::experiments {

struct Axis {
  std::string flag;
  std::vector<std::string> values;  // canonical

  bool operator==(const Axis&) const = default;
};

/// What to run. docs/laboratory.md describes the file and the flags that make one.
struct Plan {
  static constexpr std::size_t kMostRuns = 100'000;

  Subject subject;
  std::vector<Axis> axes;                      // in the order of axis_kinds()
  std::vector<std::vector<std::string>> ties;  // axes that move together
  unsigned runs = 5;
  std::vector<Path> files{};  // what it was read from and may read; a saved plan has none

  /// A later entry replaces an earlier one of its key. Throws a ConfigurationError with the place.
  static Plan from(const std::vector<Entry>& entries);

  /// Every combination of the axes' values that the ties allow.
  std::vector<Settings> cells() const;

  /// For a command that has no use for more. Throws ConfigurationError.
  Settings only_cell(std::string_view command) const;

  /// Empty if the plan has no such axis.
  std::vector<std::string> values_of(std::string_view flag) const;

  /// No values remove the axis.
  void set_axis(const std::string& flag, std::vector<std::string> values);
};

/// What the command's first argument says: the entries of a plan's file, or one for the workloads.
std::vector<Entry> entries_for_target(const std::string& target);

}  // namespace tessera::experiments
