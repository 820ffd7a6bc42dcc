#pragma once

#include <tessera/experiments/io/table.hpp>
#include <tessera/experiments/lab/results/results.hpp>

namespace tessera::experiments {

/// The best that more cores could do with the pauses that a cell recorded. Those cannot be shorter
/// than their critical path, nor than their serial part and an equal share of the rest.
struct ScalingBound {
  /// In all of a cell's runs. Fewer say too little of what a pause is like, and give no bound.
  static constexpr double kFewestPauses = 30;

  double mean_pause_ms = NAN;
  double throughput = NAN;  // if the program itself scaled perfectly

  static ScalingBound of(const Repeats& measured, double measured_cores, double cores);
};

/// The powers of two for which a bound is given.
std::vector<double> cores_beyond(double measured_cores);

inline bool is_scaling(const Plan& plan) { return !plan.values_of("data").empty(); }

Table scaling_table(const Results& results, const std::string& hardware);
std::string scaling_legend();

}  // namespace tessera::experiments
