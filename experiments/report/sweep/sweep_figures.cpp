#include <fmt/format.h>

#include <tessera/experiments/analysis/distribution.hpp>
#include <tessera/experiments/lab/results/scaling_bound.hpp>
#include <tessera/experiments/report/sweep/heat_map.hpp>
#include <tessera/experiments/report/sweep/sweep_figures.hpp>

namespace tessera::experiments {
namespace {

using Style = Series::Style;

constexpr const char* kIntervalNote = "Bars are 95% confidence intervals.";

const Measure kTail{"pause-p99", "p99 pause (ms)", "pause_p99_ms"};

Measure throughput_of(const Results& results) {
  return {"throughput", fmt::format("throughput ({})", results.throughput_unit()), "throughput"};
}

/// Under a rate the time is the schedule's, and the collector's cost shows only in the CPU time.
Measure overhead_of(const Results& results) {
  if (results.has_paced_cell())
    return {"overhead", "lower-bound CPU overhead (times)", "overhead_cpu"};
  return {"overhead", "lower-bound overhead (times)", "overhead_wall"};
}

/// Sets series a little apart, or their intervals would hide each other.
double dodge(std::size_t series, std::size_t count, double width) {
  return width * ((static_cast<double>(series) + 0.5) / static_cast<double>(count) - 0.5);
}

Figure trade_off(const Results& results, const Grid& grid) {
  const Measure throughput = throughput_of(results);
  Flags all = axes_besides(results, {});
  Flags by;  // the configuration or the collector, or else the axis with the fewest values
  if (!all.empty()) {
    by = {std::ranges::min(all, {}, [&](const std::string& flag) {
      return flag == "config" || flag == "collector"
                 ? 0
                 : distinct(results.plan.values_of(flag)).size();
    })};
    std::erase(all, by.front());
  }
  Figure figure{"trade-off",
                "Throughput against tail pause",
                fmt::format("Up and left is better. {}{}", kIntervalNote, kTail.note()),
                {.label = kTail.label, .is_log = true},
                {throughput.label}};
  for (const Group& group : groups_by(grid, by, {})) {
    Series& series =
        figure.series.emplace_back(Series{group.name, Style::markers, figure.series.size()});
    for (const auto& [settings, cell] : group.grid) {
      const Estimate tail = cell->estimate(kTail.metric);
      Point point = throughput.at(tail.mean, results, *cell);
      point.x_margin = tail.margin;
      point.is_thin = cell->is_thin(kTail.metric);
      for (const std::string& flag : all) {
        if (cell->cell.planned.contains(flag))
          point.label += (point.label.empty() ? "" : " ") + settings.at(flag);
      }
      if (point.x > 0 && std::isfinite(point.y)) series.points.push_back(point);
    }
  }
  return figure;
}

/// `kind` is "step" or "pause".
Figure percentile_curves(const Results& results, const Grid& grid, const std::string& kind) {
  Figure figure{kind + "-percentiles",
                fmt::format("Percentiles of the {}s", kind),
                kIntervalNote + kTail.note(),
                Scale::of_percentiles(),
                {.label = kind + " (ms)", .is_log = true}};
  const std::vector<Group> groups = groups_by(grid, axes_besides(results, {}), {});
  for (const Group& group : groups) {
    Series series{group.name, Style::marked_line, figure.series.size()};
    for (const Percentile& percentile : kPercentiles) {
      const Measure measure{"", fmt::format("{} {} (ms)", percentile.name, kind),
                            fmt::format("{}_{}_ms", kind, percentile.key)};
      const double nines =
          -std::log10(1 - percentile.quantile) + dodge(series.look, groups.size(), 0.16);
      if (const Point point = measure.at(nines, results, *group.grid.front().results); point.y > 0)
        series.points.push_back(point);
    }
    figure.series.push_back(series);
  }
  return figure;
}

Series bound_for(const Series& measured, const ServedPoint& last, const Measure& measure) {
  const double cores = std::stod(last.point.at("cores"));
  Series series{measured.name + (measured.name.empty() ? "" : ", ") + "bound", Style::bound,
                measured.look};
  std::vector<double> counts = cores_beyond(cores);
  counts.insert(counts.begin(), cores);
  for (const double count : counts) {
    const ScalingBound bound = ScalingBound::of(*last.results, cores, count);
    const double y = measure.name == "throughput" ? bound.throughput : bound.mean_pause_ms;
    if (y > 0) series.points.push_back({count, y});
  }
  return series;
}

/// A cell that ignores the axis is the same all along it.
Figure trend(const Results& results, const Grid& grid, const std::string& axis,
             const Measure& measure) {
  const Flags values = distinct(results.plan.values_of(axis));
  const bool is_of_cores = axis == "cores" || axis == "threads";
  const bool may_be_bounded =
      axis == "cores" && (measure.name == "mean-pause" || measure.name == "throughput");
  const bool is_ordered = magnitude(values.front()) && magnitude(values.back());
  Figure figure{fmt::format("{}-by-{}", measure.name, axis),
                fmt::format("The {} by {}", measure.label, axis),
                kIntervalNote + measure.note(),
                Scale::of_names(axis, values),
                {measure.label}};
  if (is_of_cores) figure.x = {.label = axis, .is_log = true};
  double highest = 0;
  double lowest = INFINITY;
  bool is_bounded = false;
  std::size_t look = 0;
  std::vector<Group> groups = groups_by(grid, axes_besides(results, {axis}), {axis});
  for (auto& [name, group] : groups) {
    const double shift = dodge(look, groups.size(), 0.3);
    std::ranges::sort(group, {},
                      [&](const ServedPoint& one) { return place_in(values, one.point.at(axis)); });
    Series series{name, is_ordered ? Style::marked_line : Style::markers, look++};
    for (const auto& [settings, cell] : group) {
      const std::string& value = settings.at(axis);
      const Point point = measure.at(
          is_of_cores ? std::stod(value) : place_in(values, value) + shift, results, *cell);
      if (!std::isfinite(point.y)) continue;
      series.points.push_back(point);
      highest = std::max(highest, point.y);
      lowest = std::min(lowest, point.y);
    }
    figure.series.push_back(series);
    if (!may_be_bounded || value_of(group.back().point, "data") == "growing") continue;
    is_bounded |=
        !figure.series.emplace_back(bound_for(series, group.back(), measure)).points.empty();
  }
  figure.y.is_log = is_bounded || (lowest > 0 && highest > 20 * lowest);
  if (is_bounded)
    figure.caption +=
        " A dotted line is not measured: it is the bound that the recorded work and critical path "
        "allow.";
  if (is_of_cores) {
    for (const std::string& value : values) figure.x.ticks.emplace_back(std::stod(value), value);
    for (const double cores :
         is_bounded ? cores_beyond(std::stod(values.back())) : std::vector<double>{})
      figure.x.ticks.emplace_back(cores, fmt::format("{}", cores));
  }
  return figure;
}

std::vector<Measure> measures_along(const Results& results, const std::string& axis) {
  std::vector<Measure> measures{throughput_of(results), kTail};
  if (axis == "cores" || axis == "threads") {
    measures.insert(
        measures.end(),
        {{"mean-pause", "mean pause (ms)", "pause_mean_ms"},
         {"safepoint-p99", "p99 time to safepoint (ms)", "safepoint_p99_ms"},
         {"allocated-across-nodes", "share allocated across nodes", "allocated_across_nodes_share"},
         {"copied-across-nodes", "share copied across nodes", "copied_across_nodes_share"}});
  } else {
    measures.push_back(overhead_of(results));
  }
  if (results.has_paced_cell()) measures.push_back({"step-p99", "p99 step (ms)", "step_p99_ms"});
  return measures;
}

}  // namespace

std::vector<Figure> workload_figures(const Results& results, const Grid& grid,
                                     const std::string& suffix) {
  std::vector<Figure> figures;
  if (!results.plan.values_of("region-size").empty()) {
    const Flags of_map{"region-size", "heap"};
    const Measure cost = results.has_unpaced_cell() ? throughput_of(results) : overhead_of(results);
    for (const Group& group : groups_by(grid, axes_besides(results, of_map), of_map)) {
      for (const Measure& measure : {cost, kTail})
        figures.push_back(heat_map(results, group, measure));
    }
  }
  if (!is_scaling(results.plan)) {
    figures.push_back(trade_off(results, grid));
    for (const char* kind : {"step", "pause"})
      figures.push_back(percentile_curves(results, grid, kind));
  }
  if (const Flags axes = axes_besides(results, {}); !axes.empty()) {
    const Flags favoured{"cores", "threads", "region-size", "heap"};
    const std::string axis = std::ranges::min(
        axes, {}, [&](const std::string& flag) { return place_in(favoured, flag); });
    for (const Measure& measure : measures_along(results, axis))
      figures.push_back(trend(results, grid, axis, measure));
  }
  for (Figure& figure : figures) figure.name += suffix;
  return figures;
}

std::vector<Figure> across_workloads(const Results& results, const Grid& grid,
                                     const std::string& suffix) {
  const Flags names = distinct(results.plan.values_of("workload"));
  const std::vector<Group> groups = groups_by(grid, axes_besides(results, {"workload"}), {});
  std::size_t shown = 0;
  for (const Group& group : groups) shown += std::min(group.grid.size(), names.size());
  if (names.size() < 2 || shown < results.cells_on(grid.front().results->hardware).size())
    return {};
  std::vector<Figure> figures;
  for (const Measure& measure : {overhead_of(results), kTail}) {
    Figure& figure = figures.emplace_back(Figure{measure.name + "-by-workload" + suffix,
                                                 "Each workload's " + measure.label,
                                                 kIntervalNote + measure.note(),
                                                 Scale::of_names("workload", names),
                                                 {measure.label}});
    for (const Group& group : groups) {
      const std::size_t look = figure.series.size();
      const double shift = dodge(look, groups.size(), 0.6);
      Series& series = figure.series.emplace_back(Series{group.name, Style::markers, look});
      for (const auto& [settings, cell] : group.grid) {
        const Point point =
            measure.at(place_in(names, settings.at("workload")) + shift, results, *cell);
        if (std::isfinite(point.y)) series.points.push_back(point);
      }
    }
  }
  return figures;
}

}  // namespace tessera::experiments
