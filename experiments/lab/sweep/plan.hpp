#pragma once

#include <tessera/experiments/lab/sweep/config.hpp>

namespace tessera::experiments {

struct Axis {
  std::string flag;
  std::vector<std::string> values;  // canonical

  bool operator==(const Axis&) const = default;
};

/// The value of one axis that its other values are set against.
struct Baseline {
  std::string flag;
  std::string value;
};

/// What to run. A *point* is one value of each axis. A *cell* is what runs for it: the point, less
/// the axes that make no difference there. So one cell may serve several points.
struct Plan {
  static constexpr std::size_t kMostRuns = 100'000;

  Subject subject;
  std::vector<Axis> axes;                      // in the order of axis_kinds()
  std::vector<std::vector<std::string>> ties;  // axes that move together
  unsigned runs = 5;
  std::map<std::string, Config> configs{};  // the values of the axis "config"
  std::optional<Baseline> baseline{};
  std::vector<std::string> compared{};  // the metrics of the ratios, if not the usual ones
  std::vector<Path> files{};            // what it was read from and may read; a saved plan has none

  /// Every combination of the axes' values that the ties allow.
  std::vector<Settings> points() const;
  Settings cell_at(Settings point) const;

  /// What a cell runs, and with what. Its heap may still be relative.
  Subject subject_of(const Settings& cell) const;
  Settings settings_of(Settings cell) const;

  /// For a command that has no use for more. Throws ConfigurationError.
  Settings only_point(std::string_view command) const;

  /// Empty if the plan has no such axis.
  std::vector<std::string> values_of(std::string_view flag) const;

  /// The axes that move with this one, and itself.
  std::vector<std::string> tied_to(const std::string& flag) const;

  /// No values remove the axis.
  void set_axis(const std::string& flag, std::vector<std::string> values);
};

void to_json(Json& json, const Plan& plan);
void from_json(const Json& json, Plan& plan);

}  // namespace tessera::experiments
