#pragma once

#include <tessera/experiments/analysis/estimate.hpp>
#include <tessera/experiments/analysis/ratio.hpp>
#include <tessera/experiments/lab/metrics.hpp>
#include <tessera/experiments/lab/trial.hpp>

namespace tessera::experiments {

/// Runs of one thing. Those that did not end well are counted, and left out of every figure.
struct Repeats {
  std::vector<Trial> trials;
  std::vector<std::size_t> rounds{};  // each one's, rising

  void add(Trial trial, std::size_t round);

  Estimate estimate(const std::function<std::optional<double>(const Json&)>& value_in) const;

  /// A maximum is that of all the runs, and has no interval. The same goes for `over`.
  Estimate estimate(std::string_view metric_name) const;
  double mean(std::string_view metric_name) const { return estimate(metric_name).mean; }

  /// Round by round if the two have runs in the same rounds, and otherwise as two groups.
  Ratio over(const Repeats& other, std::string_view metric_name) const;

  /// Whether most rounds of the two are the same. If not, the machine's drift is in their ratio.
  bool was_interleaved_with(const Repeats& other) const;

  /// Whether a percentile has too few samples in the mean run.
  bool is_thin(std::string_view metric_name) const;

  /// Such as "8.31* ± 0.52", with a star if it is thin.
  std::string text_of(std::string_view metric_name) const;

  /// Such as "2 out of memory", or empty.
  std::string failures() const;

  std::size_t count(Status status) const;
  std::size_t count_starved() const;
};

}  // namespace tessera::experiments
