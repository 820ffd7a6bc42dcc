#pragma once

#include <tessera/experiments/lab/sweep/plan.hpp>

namespace tessera::experiments {

struct ScalingMachine {
  unsigned cores = 1;
  std::size_t largest_heap = 0;

  static ScalingMachine at_hand();
};

/// Adds the axes of `tessera scale`: the cores, the threads that follow them, and "data", which is
/// "fixed" or "growing". Growing data reaches the size of the fixed at the most cores.
Plan scaling_plan(Plan plan, ScalingMachine machine);

}  // namespace tessera::experiments
