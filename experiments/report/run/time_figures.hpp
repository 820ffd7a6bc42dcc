#pragma once

#include <tessera/experiments/analysis/log_reader.hpp>
#include <tessera/experiments/report/page/figure.hpp>

namespace tessera::experiments {

/// The figures of a run over time. They show the whole log, and not only the measured window.
std::vector<Figure> time_figures(const Log& log);

}  // namespace tessera::experiments
