#pragma once

#include <tessera/experiments/io/table.hpp>
#include <tessera/experiments/lab/sweep/results.hpp>

namespace tessera::experiments {

/// Adds the axes of `tessera scale`: the cores, the threads that follow them, and "data", which is
/// "fixed" or "growing". Growing data reaches the size of the fixed at the most cores.
Plan scaling_plan(Plan plan, unsigned cores_at_hand);

/// The best that more cores could do with the pauses that a cell recorded. Those cannot be shorter
/// than their critical path, nor than their serial part and an equal share of the rest.
struct ScalingBound {
  double mean_pause_ms = NAN;
  double throughput = NAN;  // if the program itself scaled perfectly

  static ScalingBound of(const Repeats& measured, double measured_cores, double cores);
};

/// The powers of two for which a bound is given.
std::vector<double> cores_beyond(double measured_cores);

Estimate mean_pause_ms(const Repeats& repeats);

Table scaling_table(const Results& results, const std::string& hardware);

}  // namespace tessera::experiments
