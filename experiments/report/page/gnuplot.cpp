#include <boost/algorithm/string.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <tessera/experiments/io/process.hpp>
#include <tessera/experiments/report/page/gnuplot.hpp>
#include <tessera/experiments/report/page/markup.hpp>
#include <tessera/regions/errors.hpp>

namespace tessera::experiments {
namespace {

using Style = Series::Style;

constexpr double kCanvasWidth = 400;
constexpr double kColumnInches = 3.33;
constexpr std::size_t kLettersInALine = 56;
constexpr std::size_t kMostLabelled = 12;  // markers; the CSV names them all

// Each look has its own marker and dashes, so the colour is never needed.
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

/// What one element of the plot command says under the pointer, and where a click on it leads.
struct Tip {
  std::string text;
  std::string anchor{};
};

/// gnuplot gives each element of the plot an id and a tooltip such as "gnuplot_plot_1".
std::string with_tips(std::string_view svg, const std::vector<Tip>& tips) {
  constexpr std::string_view kOpening = R"(<g id="gnuplot_plot_)";
  std::string text;
  for (std::size_t at = 0; (at = svg.find(kOpening)) != std::string::npos;) {
    text += svg.substr(0, at);
    svg.remove_prefix(at + kOpening.size());
    const Tip& tip = tips.at(std::stoul(std::string{svg.substr(0, svg.find('"'))}) - 1);
    svg.remove_prefix(svg.find('"') + 1);
    text += tip.anchor.empty() ? "<g" : fmt::format(R"(<g data-anchor="{}")", tip.anchor);
    text += svg.substr(0, svg.find('>') + 1);
    svg.remove_prefix(svg.find('>') + 1);
    if (svg.starts_with("<title>")) svg.remove_prefix(svg.find('>', svg.find("</title")) + 1);
    if (!tip.text.empty()) text += "<title>" + escaped(tip.text) + "</title>";
  }
  return text.append(svg);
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
    if (!figure.value_label.empty()) add_shades();
    if (figure.series.front().style == Style::squares)
      add("unset border; unset tics; unset xlabel; unset ylabel; set size ratio -1");
    for (const auto& [from, to] : figure.greyed)
      add("set object rect from {},graph 0 to {},graph 1 fc rgb '#f0f0f0' fs solid noborder back",
          from, to);
    if (figure.goal) add_goal(*figure.goal);
    for (const Series& series : figure.series) add_series(series);
    add("plot {}", fmt::join(plots_, ", "));
  }

  const std::string& text() const { return text_; }
  const std::vector<Tip>& tips() const { return tips_; }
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
             series.style != Style::squares && series.style != Style::unmeasured;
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
      if (series.name.empty() || !series.is_in_key || series.points.empty()) continue;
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
    if (axis == 'y' && figure_.goal) {
      lowest = std::min(lowest, *figure_.goal);
      highest = std::max(highest, 1.3 * *figure_.goal);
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

  void add_goal(double goal) {
    add("set arrow from graph 0,first {0} to graph 1,first {0} nohead dt (5,4) lc rgb '#b00020' "
        "front",
        goal);
    add("set label 'goal' at graph 0.02,first {} offset 0,0.45 font ',10' tc rgb '#b00020' front",
        goal);
  }

  void add_shades() {
    add("set palette defined (0 '#e9f0f7', 1 '#1f4e79'); set cbrange [0:1]; unset colorbox");
    add("unset border; set tics scale 0; set title {} offset 0,-0.7 font ',{}'",
        quoted(figure_.value_label), figure_.value_label.size() > 48 ? 9 : 12);
  }

  void plot(const std::string& element, Tip tip) {
    plots_.push_back(element);
    tips_.push_back(std::move(tip));
  }

  void add_series(const Series& series) {
    if (series.points.empty()) return;
    const std::string data = fmt::format("$data{}", plots_.size());
    add("{} << END", data);
    for (const Point& p : series.points)
      add("{} {} {} {} {} {} {:d} {}", p.x, p.y, p.low, p.high, p.x_margin, p.tone, p.is_thin,
          p.length);
    add("END");
    for (const Point& point : series.points) {
      if (series.style != Style::markers || count_points() <= kMostLabelled)
        add_label(point, series.style);
    }
    for (const std::string& layer : layers_of(series))
      plot(fmt::format("{} using {}", data, layer), {series.name});
    // A point has no element of its own, so one that leads somewhere gets an unseen one over it.
    for (std::size_t i = 0; i < series.points.size(); ++i) {
      const Point& point = series.points[i];
      if (point.anchor.empty()) continue;
      plot(fmt::format("{0} every ::{1}::{1} using {2} lc rgb '#fe000000' notitle", data, i,
                       is_map() ? "1:2:(0.49):(0.48) with boxxyerror fs solid noborder"
                                : "1:2 with points pt 7 ps 1.2"),
           {point.note, point.anchor});
    }
  }

  std::vector<std::string> layers_of(const Series& series) const {
    const std::string colour = fmt::format("lc rgb '{}'", colour_of(series));
    const auto has = [&](auto test) { return std::ranges::any_of(series.points, test); };
    std::vector<std::string> layers;
    if (!is_map() && has([](const Point& p) { return std::isfinite(p.low); })) {
      layers.push_back("1:2:($3 < y_floor ? y_floor : $3):4 with yerrorbars notitle pt -1 lw 0.9 " +
                       colour);
    }
    if (has([](const Point& p) { return std::isfinite(p.x_margin); })) {
      layers.push_back(
          "1:2:($1-$5 < x_floor ? x_floor : $1-$5):($1+$5) with xerrorbars notitle pt -1 lw 0.9 " +
          colour);
    }
    const bool is_named = series.is_in_key && !series.name.empty();
    layers.push_back(
        fmt::format("{} {}", drawing_of(series, colour),
                    is_named ? "title " + quoted(shortened(series.name, 44)) : "notitle"));
    if (has([](const Point& p) { return std::isfinite(p.tone); }))
      layers.emplace_back(
          "1:2:(0.49):(0.48):6 with boxxyerror fs solid noborder fc palette notitle");
    if (!is_map() && series.style != Style::bound && has([](const Point& p) { return p.is_thin; }))
      layers.emplace_back("1:($7 > 0 ? $2 : NaN) with points pt 7 ps 0.3 lc rgb 'white' notitle");
    return layers;
  }

  static std::string drawing_of(const Series& series, const std::string& colour) {
    const std::string line =
        fmt::format("lw 1.4 dt {} {}", kDashes.at(series.look % kDashes.size()), colour);
    const int marker = kMarkers.at(series.look % kMarkers.size());
    switch (series.style) {
      case Style::dots:
        return fmt::format("1:2 with points pt {} ps 0.35 {}", marker, colour);
      case Style::line:
        return "1:2 with lines " + line;
      case Style::trace:
        return "1:2 with lines lw 0.6 " + colour;
      case Style::markers:
        return fmt::format("1:2 with points pt {} ps 0.7 {}", marker, colour);
      case Style::marked_line:
        return fmt::format("1:2 with linespoints pt {} ps 0.65 {}", marker, line);
      case Style::bound:
        return "1:2 with lines lw 1.4 dt (1,4) " + colour;
      case Style::spans:
        return fmt::format("1:2:8:(0) with vectors nohead lw {} {}", series.look == 0 ? 4 : 2,
                           colour);
      case Style::unmeasured:
        return "1:2 with points pt 6 ps 0.4 " + colour;
      case Style::bars:
        return "1:2:(0):1:($2-0.33):($2+0.33) with boxxyerror fs solid 0.8 noborder " + colour;
      case Style::tiles:
        return "1:2:(0.49):(0.48) with boxxyerror fs empty lc rgb '#cccccc'";
      case Style::squares:
        return fmt::format("1:2:(0.44):(0.44) with boxxyerror fs solid noborder lc rgb '{}'",
                           kRegionShades.at(series.look));
    }
    return {};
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
          is_tile && point.tone > 0.45 ? "white" : "#222222");
      rise -= 0.7;
    }
  }

  const Figure& figure_;
  std::string text_;
  std::vector<std::string> plots_;
  std::vector<Tip> tips_;  // one for each of those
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
      with_tips(std::string_view{drawn}.substr(drawn.find("<desc>")), script.tips()));
}

}  // namespace tessera::experiments
