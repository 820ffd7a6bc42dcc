#pragma once

#include <tessera/experiments/lab/sweep/cell.hpp>
#include <tessera/experiments/lab/sweep/plan.hpp>

namespace tessera::experiments {

/// Gives the cells from `first_new` on their heaps in bytes, which can mean finding the smallest
/// that works. The earlier ones keep theirs, and set the measure for those that do the same work.
void give_heaps(const Plan& plan, std::vector<Cell>& cells, std::size_t first_new);

/// The bytes of a heap such as "2x" or "50%", for one run.
std::string absolute_heap(const Subject& subject, const Settings& settings);

}  // namespace tessera::experiments
