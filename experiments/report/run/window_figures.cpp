#include <fmt/format.h>

#include <tessera/experiments/analysis/utilisation.hpp>
#include <tessera/experiments/report/run/window_figures.hpp>

namespace tessera::experiments {
namespace {

using Style = Series::Style;

void add_percentile_curve(Figure& figure, std::string_view name, const Samples& samples) {
  constexpr int kPointsForANine = 12;
  const auto count = static_cast<double>(samples.count());
  const std::size_t look = figure.series.size() / 2;
  Series sure{fmt::format("{} ({})", name, samples.count()), Style::line, look};
  Series thin{.name = sure.name, .style = Style::bound, .look = look, .is_in_key = false};
  for (int i = 0; count != 0 && i <= 4 * kPointsForANine; ++i) {
    const double nines = static_cast<double>(i) / kPointsForANine;
    const double quantile = 1 - std::pow(10, -nines);
    const Point point{.x = nines,
                      .y = std::max(in_milliseconds(samples.at(quantile)), 1e-4),
                      .is_thin = !has_enough_samples(count, quantile)};
    if (point.is_thin && thin.points.empty() && !sure.points.empty())
      thin.points.push_back(sure.points.back());
    (point.is_thin ? thin : sure).points.push_back(point);
  }
  figure.series.insert(figure.series.end(), {sure, thin});
}

Figure percentiles(const Log& log) {
  Figure figure{"percentiles",
                "Percentiles",
                "In the measured window, with the number of samples. A curve is dotted where they "
                "are too few.",
                Scale::of_percentiles(),
                {.label = "time (ms)", .is_log = true}};
  if (const std::optional<Duration> goal = log.pause_goal()) figure.goal = in_milliseconds(*goal);
  const Window window = log.measured();
  add_percentile_curve(figure, "steps", window.requests_in(log.history));
  add_percentile_curve(figure, "pauses", window.durations_in(log.history.pauses));
  add_percentile_curve(figure, "stalls", window.durations_in(log.history.stalls));
  return figure;
}

Figure utilisation(const Log& log) {
  Figure figure{"utilisation",
                "Minimum mutator utilisation",
                "The least share of any span of that width in which the program could run. The "
                "stalls are those of the thread that stalled most.",
                {.label = "width of the span (ms)", .is_log = true},
                {.label = "utilisation (%)", .most = 100}};
  const auto add = [&](const char* name, Utilisation::Lost lost) {
    const Utilisation curve{log.history, log.measured(), lost};
    Series series{name, Style::line, figure.series.size()};
    for (Duration width = std::chrono::microseconds{100}; const auto share = curve.minimum(width);
         width += width / 4)
      series.points.push_back({in_milliseconds(width), 100 * *share});
    figure.series.push_back(series);
  };
  add("pauses", Utilisation::Lost::pauses);
  if (!log.history.stalls.empty()) add("pauses and stalls", Utilisation::Lost::pauses_and_stalls);
  return figure;
}

}  // namespace

std::vector<Figure> window_figures(const Log& log) { return {percentiles(log), utilisation(log)}; }

}  // namespace tessera::experiments
