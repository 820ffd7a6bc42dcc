#pragma once

// What the figures of a sweep share: how its points are grouped into series, and what is plotted.

#include <tessera/experiments/lab/results/results.hpp>
#include <tessera/experiments/report/page/figure.hpp>

namespace tessera::experiments {

using Grid = std::vector<ServedPoint>;
using Flags = std::vector<std::string>;

struct Measure {
  std::string name;
  std::string label;
  std::string metric;

  /// It leads to the cell's runs.
  Point at(double x, const Results& results, const CellResults& cell, double unit = 1) const;

  /// For a caption.
  std::string note() const;
};

/// The varied axes, less the workload, these, and whatever is tied to these.
Flags axes_besides(const Results& results, const Flags& used);

struct Group {
  std::string name;
  Grid grid{};
};

/// By the values of these axes, in the order of the plan, and no more than a figure can show. A
/// cell that serves several points of a group is there once for each value of `along`.
std::vector<Group> groups_by(const Grid& grid, const Flags& flags, const Flags& along);

/// Rising, if they are all numbers.
Flags distinct(const Flags& all);
double place_in(const Flags& values, const std::string& value);

}  // namespace tessera::experiments
