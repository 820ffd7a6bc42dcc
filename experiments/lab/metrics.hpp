#pragma once

#include <tessera/runtime/events/log/json.hpp>

namespace tessera::experiments {

/// A number that runs are compared by.
struct Metric {
  std::string_view name;     // of its column in a CSV
  std::string_view pointer;  // into a result
  double quantile = 0;       // of a percentile

  /// Nothing if the run did not measure it, as for a percentile of no samples.
  std::optional<double> in(const Json& result) const;

  /// For a percentile: the number of samples behind it.
  Metric samples() const;
};

const std::vector<Metric>& metrics();
const Metric& metric(std::string_view name);

}  // namespace tessera::experiments
