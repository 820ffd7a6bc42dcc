#pragma once

// What a figure shows, apart from how it is drawn. The page, the SVG and the CSV all come from it.

#include <tessera/experiments/io/table.hpp>

namespace tessera::experiments {

struct Point {
  double x = 0;
  double y = 0;
  double low = NAN;  // of y's 95% interval, as is the next
  double high = NAN;
  double x_margin = NAN;
  double value = NAN;      // of a tile
  std::string label{};     // drawn at the point; a line break starts a second line
  bool is_thin = false;    // from too few samples
  double tone = NAN;       // of a tile's colour, from 0 for the palest to 1
  double length = 0;       // of a span, along x
  std::size_t record = 0;  // which of the log's it stands for
  std::string note{};      // shown under the pointer
  std::string anchor{};    // where on the page a click leads
};

struct Series {
  enum class Style : std::uint8_t {
    dots,
    line,
    trace,  // a thin grey line, for one that is dense
    markers,
    marked_line,
    bound,       // dotted, for what was not measured
    spans,       // from x to the right, at height y
    unmeasured,  // grey rings, for what lies outside the measured window
    bars,        // from the left to x, in row y
    tiles,       // shaded, around whole numbers
    squares,     // likewise, in one shade
  };

  std::string name;
  Style style = Style::line;
  std::size_t look = 0;  // series with different looks differ in greyscale too
  std::vector<Point> points{};
  bool is_in_key = true;
};

struct Scale {
  std::string label;
  bool is_log = false;
  std::optional<double> least{};  // zero by default, unless it is logarithmic
  std::optional<double> most{};
  std::vector<std::pair<double, std::string>> ticks{};
  bool is_nominal = false;  // the ticks' names are the data, and their numbers only places

  /// A place for each name.
  static Scale of_names(std::string label, const std::vector<std::string>& names);

  /// The place of a percentile is its number of nines.
  static Scale of_percentiles();
};

struct Figure {
  std::string name;  // of its files
  std::string title;
  std::string caption;
  Scale x;
  Scale y;
  std::vector<Series> series{};
  std::string value_label{};  // of the tiles
  double height = 0.72;       // as a share of the width

  std::vector<std::pair<double, double>> greyed{};  // spans of x
  std::optional<double> goal{};                     // a line across, at this y
  bool is_over_time = false;                        // on a page, all such figures zoom together

  bool is_empty() const;
  Table table() const;
};

/// Keeps the lowest and the highest point in each of this many columns, if there are over three
/// times as many points. True if it dropped any.
bool thin_out(std::vector<Point>& points, std::size_t columns);

/// By a series' look.
inline constexpr std::array kSeriesColours{"#1f4e79", "#c8551b", "#2e8b57", "#111111", "#8e5ea2",
                                           "#b8860b", "#3aa0c9", "#777777", "#c2307a"};

const char* colour_of(const Series& series);

}  // namespace tessera::experiments
