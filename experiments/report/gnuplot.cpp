#include <boost/algorithm/string.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <tessera/experiments/io/process.hpp>
#include <tessera/experiments/report/gnuplot.hpp>
#include <tessera/regions/errors.hpp>

namespace tessera::experiments {
namespace {

using Style = Series::Style;

constexpr double kCanvasWidth = 400;
constexpr double kColumnInches = 3.33;
constexpr std::size_t kLettersInALine = 56;
constexpr std::size_t kMostLabelled = 12;  // markers; the CSV names them all

// Each look has its own marker and dashes, so the colour is never needed.
constexpr std::array kColours{"#1f4e79", "#c8551b", "#2e8b57", "#111111",
                              "#8e5ea2", "#b8860b", "#3aa0c9", "#777777"};
constexpr std::array kMarkers{7, 5, 9, 13, 11, 2, 1, 15, 3};
constexpr std::array kDashes{"solid", "(6,5)", "(9,5,1,5)", "(3,5)", "(14,5)"};

/// Between single quotes gnuplot expands nothing. A space of no width keeps it from misreading an
/// apostrophe that comes first, or after another.
std::string quoted(const std::string& text) {
  std::string safe = boost::replace_all_copy(printable(text), "'", "\u200b''");
  boost::replace_all(safe, "&#", "&\u200b#");  // it would pass for a character reference
  return "'" + safe + "'";
}

std::string shortened(const std::string& text, std::size_t letters) {
  const std::string head = fmt::format("{:.{}}", printable(text), letters);
  return head.size() < printable(text).size() ? head + "…" : head;
}

class Script {
 public:
  explicit Script(const Figure& figure) : figure_{figure} {
    add("set encoding utf8");
    add("set terminal svg size {},{} font 'Helvetica,12' noenhanced rounded background 'white'",
        kCanvasWidth, height());
    add("set border 3 lw 0.8 lc rgb '#444444'; set tics nomirror out scale 0.6; set errorbars 0.7 "
        "dt solid");
    if (!is_map())
      add("set grid {} lt 1 lw 0.5 lc rgb '#dddddd'", figure.y.is_nominal ? "xtics" : "ytics");
    add_key();
    add_scale('x', figure.x, &Point::x);
    add_scale('y', figure.y, &Point::y);
    if (!figure.shade_label.empty()) add_shades();
    if (figure.series.front().style == Style::squares)
      add("unset border; unset tics; unset xlabel; unset ylabel; set size ratio -1");
    for (const auto& [from, to] : figure.greyed)
      add("set object rect from {},graph 0 to {},graph 1 fc rgb '#f0f0f0' fs solid noborder back",
          from, to);
    for (const Series& series : figure.series) add_series(series);
    add("plot {}", fmt::join(plots_, ", "));
  }

  const std::string& text() const { return text_; }
  double height() const {
    return std::round(kCanvasWidth * figure_.height + 14 * static_cast<double>(key_rows()));
  }

 private:
  template <class... Args>
  void add(fmt::format_string<Args...> line, Args&&... args) {
    text_ += fmt::format(line, std::forward<Args>(args)...) + '\n';
  }

  std::size_t count_points() const {
    std::size_t count = 0;
    for (const Series& series : figure_.series) count += series.points.size();
    return count;
  }

  bool is_map() const { return figure_.series.front().style >= Style::tiles; }

  /// Over the whole width, where gnuplot would keep it to the plot's and cut names off.
  void add_key() {
    if (key_rows() == 0) return add("unset key");
    const bool has_lines = std::ranges::any_of(figure_.series, [](const Series& series) {
      return series.style != Style::dots && series.style != Style::markers &&
             series.style != Style::squares;
    });
    add("set key at screen 0.52,0.99 center top vertical maxrows {} Left reverse samplen {} font "
        "',11'",
        key_rows(), has_lines ? 2.5 : 0.5);
    add("set tmargin {}", 0.95 * static_cast<double>(key_rows()) + 0.7);
  }

  std::size_t key_rows() const {
    std::size_t named = 0;
    std::size_t longest = 0;
    for (const Series& series : figure_.series) {
      if (series.name.empty() || series.points.empty()) continue;
      ++named;
      longest = std::max(longest, series.name.size());
    }
    return divide_up(named, std::max(kLettersInALine / (longest + 8), 1UL));
  }

  void add_scale(char axis, const Scale& scale, double Point::* place) {
    double lowest = INFINITY;
    double highest = 0;
    for (const Series& series : figure_.series) {
      for (const Point& point : series.points) {
        if (point.*place > 0) lowest = std::min(lowest, point.*place);
        const double reach = axis == 'y' ? point.high : point.x + point.x_margin;
        highest = std::fmax(highest, std::fmin(std::fmax(reach, point.*place), 1.5 * point.*place));
      }
    }
    if (highest == 0) lowest = highest = 1;
    const double least = scale.least.value_or(scale.is_log ? lowest / 1.25 : 0);
    const double most = scale.most.value_or(highest * (scale.is_log ? 1.25 : 1.08));
    add("set {0}label {1} offset {2}; set {0}range [{3}:{4}]", axis, quoted(scale.label),
        axis == 'x' ? "0,0.6" : "0,0", least, most == least ? most + 1 : most);
    add("{}_floor = {}", axis, least);  // an interval may reach below a log scale, and even zero
    if (scale.is_log) add("set logscale {}", axis);
    add("set format {} '%.10g'", axis);
    if (axis == 'x') add("set xtics offset 0,0.3");
    if (scale.ticks.empty()) return add_automatic_ticks(axis, scale.is_log, least, most);

    std::vector<std::string> ticks;
    std::size_t letters = 0;
    for (const auto& [at, name] : scale.ticks) {
      ticks.push_back(fmt::format(
          "{} {}", quoted(boost::replace_all_copy(shortened(name, 22), "%", "%%")), at));
      letters = std::max(letters, name.size() + 1);
    }
    const bool is_crowded = axis == 'x' && letters * ticks.size() > kLettersInALine;
    add("set {}tics ({}){}", axis, fmt::join(ticks, ", "), is_crowded ? " rotate by 35 right" : "");
  }

  /// Left to itself gnuplot crowds a narrow figure, and marks only the decades of a short log
  /// scale.
  void add_automatic_ticks(char axis, bool is_log, double least, double most) {
    if (!is_log) {
      const double rough = std::max(most - least, 1e-9) / 6;
      const double decade = std::pow(10, std::floor(std::log10(rough)));
      return add("set {}tics {}", axis,
                 decade * (rough > 5 * decade   ? 10
                           : rough > 2 * decade ? 5
                                                : 2));
    }
    if (most / least > 300) return add("unset m{}tics", axis);
    std::vector<std::string> ticks;
    const std::vector<double> digits =
        most / least > 5 ? std::vector{1., 2., 5.} : std::vector{1., 1.2, 1.5, 2., 3., 4., 5., 7.};
    for (auto power = std::lround(std::floor(std::log10(least))); std::pow(10, power) < most;
         ++power) {
      for (const double digit : digits)
        ticks.push_back(fmt::format("{:.6g}", digit * std::pow(10, power)));
    }
    add("set {}tics ({})", axis, fmt::join(ticks, ", "));
  }

  void add_shades() {
    double least = INFINITY;
    double most = -least;
    for (const Point& point : figure_.series.front().points) {
      least = std::fmin(least, point.shade);
      most = std::fmax(most, point.shade);
    }
    if (!(most > least)) {
      most = std::isfinite(most) ? most + 1 : 1;
      least = most - 2;
    }
    dark_from_ = least + 0.55 * (most - least);
    add("set palette defined (0 '#e9f0f7', 1 '#1f4e79'); set cbrange [{}:{}]; unset colorbox",
        least, most);
    add("unset border; set tics scale 0; set title {} offset 0,-0.7", quoted(figure_.shade_label));
  }

  void add_series(const Series& series) {
    if (series.points.empty()) return;
    const std::string data = fmt::format("$data{}", plots_.size());
    add("{} << END", data);
    for (const Point& p : series.points)
      add("{} {} {} {} {} {} {:d}", p.x, p.y, p.low, p.high, p.x_margin, p.shade, p.is_thin);
    add("END");
    for (const Point& point : series.points) {
      if (series.style != Style::markers || count_points() <= kMostLabelled)
        add_label(point, series.style);
    }

    const std::string title =
        series.name.empty() ? "notitle" : "title " + quoted(shortened(series.name, 44));
    const std::string colour =
        fmt::format("lc rgb '{}'", kColours.at(series.look % kColours.size()));
    const std::string line =
        fmt::format("lw 1.4 dt {} {}", kDashes.at(series.look % kDashes.size()), colour);
    const int marker = kMarkers.at(series.look % kMarkers.size());
    const auto plot = [&](const std::string& rest) {
      plots_.push_back(fmt::format("{} using {}", data, rest));
    };
    const auto has = [&](auto test) { return std::ranges::any_of(series.points, test); };

    if (!is_map() && has([](const Point& p) { return std::isfinite(p.low); }))
      plot("1:2:($3 < y_floor ? y_floor : $3):4 with yerrorbars notitle pt -1 lw 0.9 " + colour);
    if (has([](const Point& p) { return std::isfinite(p.x_margin); }))
      plot("1:2:($1-$5 < x_floor ? x_floor : $1-$5):($1+$5) with xerrorbars notitle pt -1 lw 0.9 " +
           colour);
    switch (series.style) {
      case Style::dots:
        plot(fmt::format("1:2 with points pt {} ps 0.35 {} {}", marker, colour, title));
        break;
      case Style::line:
        plot(fmt::format("1:2 with lines {} {}", line, title));
        break;
      case Style::trace:
        plot("1:2 with lines lw 0.6 lc rgb '#aaaaaa' " + title);
        break;
      case Style::markers:
        plot(fmt::format("1:2 with points pt {} ps 0.7 {} {}", marker, colour, title));
        break;
      case Style::marked_line:
        plot(fmt::format("1:2 with linespoints pt {} ps 0.65 {} {}", marker, line, title));
        break;
      case Style::bound:
        plot(fmt::format("1:2 with lines lw 1.4 dt (1,4) {} {}", colour, title));
        break;
      case Style::bars:
        return plot(
            fmt::format("1:2:(0):1:($2-0.33):($2+0.33) with boxxyerror fs solid 0.8 noborder {} {}",
                        colour, title));
      case Style::tiles:
        plot(
            "1:2:(0.49):(0.48) with boxxyerror fs empty lc rgb '#cccccc' "
            "notitle");
        if (has([](const Point& p) { return std::isfinite(p.shade); }))
          plot("1:2:(0.49):(0.48):6 with boxxyerror fs solid noborder fc palette notitle");
        return;
      case Style::squares:
        return plot(
            fmt::format("1:2:(0.44):(0.44) with boxxyerror fs solid noborder lc rgb '{}' {}",
                        kRegionShades.at(series.look), title));
    }
    if (series.style != Style::bound && has([](const Point& p) { return p.is_thin; }))
      plot("1:($7 > 0 ? $2 : NaN) with points pt 7 ps 0.3 lc rgb 'white' notitle");
  }

  void add_label(const Point& point, Style style) {
    if (point.label.empty()) return;
    std::vector<std::string> lines;
    boost::split(lines, point.label, boost::is_any_of("\n"));
    const bool is_tile = style == Style::tiles;
    double rise = is_tile                ? 0.35 * static_cast<double>(lines.size() - 1)
                  : style == Style::bars ? 0
                                         : 0.55;
    for (const std::string& line : lines) {
      add("set label {} at {},{} {} offset {},{} font ',{}' tc rgb '{}' front",
          quoted(shortened(line, 40)), point.x, point.y, is_tile ? "center" : "left",
          is_tile ? 0 : 0.4, rise, is_tile && figure_.x.ticks.size() > 6 ? 9 : 10,
          is_tile && point.shade > dark_from_ ? "white" : "#222222");
      rise -= 0.7;
    }
  }

  const Figure& figure_;
  std::string text_;
  std::vector<std::string> plots_;
  double dark_from_ = 0;
};

}  // namespace

std::string draw_svg(const Figure& figure) {
  const Script script{figure};
  const TemporaryFolder folder;
  write_text(folder.path() / "script", script.text());
  Ending ending;
  try {
    ending = execute({.words = {"gnuplot", "--default-settings", folder.path() / "script"}},
                     folder.path());
  } catch (const ConfigurationError& error) {
    throw ConfigurationError{
        fmt::format("figures need gnuplot (Debian's gnuplot-nox): {}", error.what())};
  }
  if (!ending.succeeded())
    throw std::runtime_error{fmt::format("gnuplot could not draw {}: {}", figure.name,
                                         ending.explanation(folder.path()))};

  // Its own opening has a size in pixels, and names gnuplot as the title.
  const std::string drawn = read_text(folder.path() / "stdout", 256_MiB);
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" )"
      R"(width="{}in" height="{:.2f}in" viewBox="0 0 {} {}">{})",
      kColumnInches, kColumnInches * script.height() / kCanvasWidth, kCanvasWidth, script.height(),
      drawn.substr(drawn.find("<desc>")));
}

}  // namespace tessera::experiments
