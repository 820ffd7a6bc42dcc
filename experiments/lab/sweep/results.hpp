#pragma once

#include <tessera/experiments/analysis/estimate.hpp>
#include <tessera/experiments/lab/metrics.hpp>
#include <tessera/experiments/lab/sweep/sweep_folder.hpp>

namespace tessera::experiments {

/// Repeats of one thing.
struct Repeats {
  std::vector<Trial> trials;

  /// Over the runs that ended well.
  Estimate estimate(const std::function<std::optional<double>(const Json&)>& value_in) const;
  Estimate estimate(std::string_view metric_name) const;
  double mean(std::string_view metric_name) const { return estimate(metric_name).mean; }

  /// Whether a percentile has too few samples in the mean run.
  bool is_thin(std::string_view metric_name) const;

  /// Such as "8.31* ± 0.52", with a star if it is thin.
  std::string text_of(std::string_view metric_name) const;

  /// Such as "2 out of memory", or empty.
  std::string failures() const;

  std::size_t count(Status status) const;
};

/// One cell of a sweep on one kind of hardware, with one build.
struct CellResults : Repeats {
  Cell cell;
  std::string hardware;           // with the binaries, if it has had several builds
  std::vector<std::size_t> jobs;  // each trial's
};

struct Results {
  explicit Results(const SweepFolder& folder);

  /// Those whose value is not the same in every cell.
  std::vector<std::string> varied_axes() const;
  std::string throughput_unit() const;

  Plan plan;
  std::map<std::string, Json> machines;  // by their hardware
  std::vector<CellResults> cells;        // with those that have failed, or have not run
  bool has_several_builds = false;       // on one kind of hardware
};

}  // namespace tessera::experiments
