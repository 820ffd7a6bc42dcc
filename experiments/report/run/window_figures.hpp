#pragma once

#include <tessera/experiments/analysis/log_reader.hpp>
#include <tessera/experiments/report/page/figure.hpp>

namespace tessera::experiments {

/// The figures of a run's measured window as a whole: its percentiles and its utilisation.
std::vector<Figure> window_figures(const Log& log);

}  // namespace tessera::experiments
