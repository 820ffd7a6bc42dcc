#pragma once

#include <tessera/runtime/events/log/json.hpp>

namespace tessera::experiments {

/// A number that runs are compared by.
struct Metric {
  std::string name;                                               // of its column in a CSV
  std::string group;                                              // its key in a result
  std::string key{};                                              // within that, if it is an object
  double quantile = 0;                                            // of a percentile
  std::optional<double> (*derive)(const Json& result) = nullptr;  // for one that no result holds

  /// Nothing if the run did not measure it, as for a percentile of no samples.
  std::optional<double> in(const Json& result) const;

  /// For a percentile: the number of samples behind it.
  const Metric& samples() const;

  /// Over several runs, such a metric is the largest of all, and not their mean.
  bool is_maximum() const { return key == "max" && group.ends_with("_ms"); }
};

/// Those that any run may have.
const std::vector<Metric>& metrics();

/// Those that this result has from its collector, its policies or its workload.
std::vector<std::string> figure_names_in(const Json& result);

/// One of either kind. Throws a ConfigurationError for any other name.
const Metric& metric(std::string_view name);

}  // namespace tessera::experiments
