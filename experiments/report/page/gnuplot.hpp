#pragma once

#include <tessera/experiments/report/page/figure.hpp>

namespace tessera::experiments {

/// An SVG element as wide as a paper's column. Throws a ConfigurationError if gnuplot is missing.
std::string draw_svg(const Figure& figure);

/// The shades of free, Eden, survivor, old and humongous regions, from light to dark.
inline constexpr std::array kRegionShades{"#f3f3f3", "#f6d55c", "#7fb7be", "#3a6ea5", "#2b1b3d"};

}  // namespace tessera::experiments
