#include <fmt/format.h>

#include <tessera/experiments/lab/sweep/scaling.hpp>
#include <tessera/experiments/report/sweep_figures.hpp>

namespace tessera::experiments {
namespace {

using Style = Series::Style;
using Flags = std::vector<std::string>;

constexpr std::size_t kMostSeries = 9;
constexpr const char* kIntervalNote = "Bars are 95% confidence intervals.";
constexpr const char* kThinNote = " A white centre, or a star, means under 299 samples in a run.";

/// Something to plot, with how to get it from a cell.
struct Measure {
  std::string name;
  std::string label;
  std::string metric;  // empty for the mean pause

  Point at(double x, const CellResults& cell, double unit = 1) const {
    const Estimate value = metric.empty() ? mean_pause_ms(cell) : cell.estimate(metric);
    return {.x = x,
            .y = value.mean / unit,
            .low = std::max(value.low(), 0.0) / unit,
            .high = value.high() / unit,
            .is_thin = !metric.empty() && cell.is_thin(metric)};
  }

  std::string note() const { return metric.find("_p9") == std::string::npos ? "" : kThinNote; }
};

Measure throughput_of(const Results& results) {
  return {"throughput", fmt::format("throughput ({})", results.throughput_unit()), "throughput"};
}

const Measure kTail{"pause-p99", "p99 pause (ms)", "pause_p99_ms"};

const std::string& value_of(const CellResults* cell, const std::string& flag) {
  return cell->cell.planned.at(flag);
}

/// The varied axes, less the workload, these, and whatever is tied to these.
Flags axes_besides(const Results& results, const Flags& used) {
  Flags flags = results.varied_axes();
  std::erase(flags, "workload");
  for (const std::string& flag : used) {
    std::erase(flags, flag);
    for (const Flags& tie : results.plan.ties) {
      if (std::ranges::count(tie, flag) == 0) continue;
      std::erase_if(flags, [&](const std::string& other) {
        return other != "data" && std::ranges::count(tie, other) != 0;
      });
    }
  }
  return flags;
}

std::string name_by(const CellResults* cell, const Flags& flags) {
  Settings own;
  for (const std::string& flag : flags) own[flag] = value_of(cell, flag);
  return describe(own);
}

/// In the order of the plan.
std::vector<std::pair<std::string, Cells>> groups_by(const Cells& cells, const Flags& flags) {
  std::vector<std::pair<std::string, Cells>> groups;
  std::map<std::string, std::size_t> places;
  for (const CellResults* cell : cells) {
    const auto [found, is_new] = places.emplace(name_by(cell, flags), groups.size());
    if (is_new) groups.emplace_back(found->first, Cells{});
    groups[found->second].second.push_back(cell);
  }
  groups.resize(std::min(groups.size(), kMostSeries));
  return groups;
}

/// Rising, if they are all numbers.
Flags distinct(const Flags& all) {
  Flags values;
  for (const std::string& value : all) {
    if (std::ranges::count(values, value) == 0) values.push_back(value);
  }
  if (std::ranges::all_of(values,
                          [](const std::string& value) { return magnitude(value).has_value(); }))
    std::ranges::sort(values, {}, [](const std::string& value) { return *magnitude(value); });
  return values;
}

double place_in(const Flags& values, const std::string& value) {
  return static_cast<double>(std::ranges::find(values, value) - values.begin());
}

/// Sets series a little apart, or their intervals would hide each other.
double dodge(std::size_t series, std::size_t count, double width) {
  return width * ((static_cast<double>(series) + 0.5) / static_cast<double>(count) - 0.5);
}

std::string heap_of(const CellResults* cell) {
  if (cell->cell.planned.contains("heap")) return value_of(cell, "heap");
  return cell->cell.settings.contains("heap") ? cell->cell.settings.at("heap") : "its own";
}

Figure heat_map(const Results& results, const std::string& group, const Cells& cells,
                const Measure& measure) {
  const Flags sizes = distinct(results.plan.values_of("region-size"));
  Flags heaps(cells.size());
  std::ranges::transform(cells, heaps.begin(), heap_of);
  heaps = distinct(heaps);
  double largest = 0;
  for (const CellResults* cell : cells) largest = std::fmax(largest, measure.at(0, *cell).y);
  const double unit = largest >= 1e4 ? 1e3 : 1;  // or the numbers would not fit in the tiles

  Series tiles{"", Style::tiles};
  for (const CellResults* cell : cells) {
    const Point value = measure.at(0, *cell, unit);
    std::string label = rounded(value.y) + (value.is_thin ? "*" : "");
    if (std::isfinite(value.high))
      label += fmt::format("\n±{:.0f}%", 100 * (value.high / value.y - 1));
    if (const auto bad = std::ranges::find_if_not(cell->trials, &Trial::is_ok);
        bad != cell->trials.end()) {
      constexpr std::array kBriefly{"", "OOM", "slow", "n/a", "failed"};
      label += (label.empty() ? "" : "\n") +
               std::string{kBriefly.at(static_cast<std::size_t>(bad->status))};
    }
    tiles.points.push_back({.x = place_in(sizes, value_of(cell, "region-size")),
                            .y = place_in(heaps, heap_of(cell)),
                            .low = value.low,
                            .high = value.high,
                            .shade = value.y,
                            .label = label,
                            .is_thin = value.is_thin});
  }
  return {fmt::format("heat-{}{}{}", measure.name, group.empty() ? "" : "-", group),
          fmt::format("Region size by heap size{}{}", group.empty() ? "" : ": ", group),
          "Darker is more. Each mean has its 95% interval. OOM is out of memory, slow is past the "
          "time limit, and n/a is refused." +
              measure.note(),
          Scale::of_names("region size", sizes),
          Scale::of_names("heap size", heaps),
          {tiles},
          fmt::format("{}{}{}{}", group, group.empty() ? "" : ": ", measure.label,
                      unit == 1 ? "" : ", in thousands"),
          0.24 + 0.11 * static_cast<double>(heaps.size())};
}

Figure trade_off(const Results& results, const Cells& cells) {
  const Measure throughput = throughput_of(results);
  Flags all = axes_besides(results, {});
  Flags by;  // the collector, or else the axis with the fewest values
  if (!all.empty()) {
    by = {std::ranges::min(all, {}, [&](const std::string& flag) {
      return flag == "collector" ? 0 : distinct(results.plan.values_of(flag)).size();
    })};
    std::erase(all, by.front());
  }
  Figure figure{"trade-off",
                "Throughput against tail pause",
                fmt::format("Up and left is better. {}{}", kIntervalNote, kThinNote),
                {.label = kTail.label, .is_log = true},
                {throughput.label}};
  for (const auto& [name, group] : groups_by(cells, by)) {
    Series& series = figure.series.emplace_back(Series{name, Style::markers, figure.series.size()});
    for (const CellResults* cell : group) {
      const Estimate tail = cell->estimate(kTail.metric);
      Point point = throughput.at(tail.mean, *cell);
      point.x_margin = tail.margin;
      point.is_thin = cell->is_thin(kTail.metric);
      for (const std::string& flag : all)
        point.label += (point.label.empty() ? "" : " ") + value_of(cell, flag);
      if (point.x > 0 && std::isfinite(point.y)) series.points.push_back(point);
    }
  }
  return figure;
}

Series bound_for(const Series& measured, const CellResults& last, const Measure& measure) {
  const double cores = std::stod(value_of(&last, "cores"));
  Series series{measured.name + (measured.name.empty() ? "" : ", ") + "bound", Style::bound,
                measured.look};
  std::vector<double> counts = cores_beyond(cores);
  counts.insert(counts.begin(), cores);
  for (const double count : counts) {
    const ScalingBound bound = ScalingBound::of(last, cores, count);
    const double y = measure.metric.empty() ? bound.mean_pause_ms : bound.throughput;
    if (y > 0) series.points.push_back({count, y});
  }
  return series;
}

Figure trend(const Results& results, const Cells& cells, const std::string& axis,
             const Measure& measure) {
  const Flags values = distinct(results.plan.values_of(axis));
  const bool is_scaling = axis == "cores" || axis == "threads";
  const bool is_bounded =
      axis == "cores" && (measure.metric.empty() || measure.name == "throughput");
  const bool is_ordered = magnitude(values.front()) && magnitude(values.back());
  Figure figure{fmt::format("{}-by-{}", measure.name, axis),
                fmt::format("The {} by {}", measure.label, axis),
                kIntervalNote + measure.note(),
                Scale::of_names(axis, values),
                {.label = measure.label, .is_log = is_bounded}};
  if (is_scaling) figure.x = {.label = axis, .is_log = true};
  double highest = 0;
  double lowest = INFINITY;
  std::size_t look = 0;
  auto groups = groups_by(cells, axes_besides(results, {axis}));
  for (auto& [name, group] : groups) {
    const double shift = dodge(look, groups.size(), 0.3);
    std::ranges::sort(
        group, {}, [&](const CellResults* cell) { return place_in(values, value_of(cell, axis)); });
    Series series{name, is_ordered ? Style::marked_line : Style::markers, look++};
    for (const CellResults* cell : group) {
      const std::string& value = value_of(cell, axis);
      const Point point =
          measure.at(is_scaling ? std::stod(value) : place_in(values, value) + shift, *cell);
      if (!std::isfinite(point.y)) continue;
      series.points.push_back(point);
      highest = std::max(highest, point.y);
      lowest = std::min(lowest, point.y);
    }
    figure.series.push_back(series);
    if (is_bounded && name.find("growing") == std::string::npos)
      figure.series.push_back(bound_for(series, *group.back(), measure));
  }
  figure.y.is_log |= lowest > 0 && highest > 20 * lowest;
  if (is_bounded)
    figure.caption +=
        " A dotted line is not measured: it is the bound that the recorded work and critical path "
        "allow.";
  if (is_scaling) {
    for (const std::string& value : values) figure.x.ticks.emplace_back(std::stod(value), value);
    for (const double cores :
         is_bounded ? cores_beyond(std::stod(values.back())) : std::vector<double>{})
      figure.x.ticks.emplace_back(cores, fmt::format("{}", cores));
  }
  return figure;
}

}  // namespace

std::vector<Figure> workload_figures(const Results& results, const Cells& cells,
                                     const std::string& suffix) {
  std::vector<Figure> figures;
  const Measure throughput = throughput_of(results);
  if (!results.plan.values_of("region-size").empty()) {
    for (const auto& [name, group] :
         groups_by(cells, axes_besides(results, {"region-size", "heap"}))) {
      for (const Measure& measure : {throughput, kTail})
        figures.push_back(heat_map(results, name, group, measure));
    }
  }
  if (results.plan.values_of("data").empty()) figures.push_back(trade_off(results, cells));

  const Flags axes = axes_besides(results, {});
  const Flags favoured{"cores", "threads", "region-size", "heap"};
  if (!axes.empty()) {
    const std::string axis = std::ranges::min(
        axes, {}, [&](const std::string& flag) { return place_in(favoured, flag); });
    std::vector<Measure> measures{throughput, kTail};
    if (place_in(favoured, axis) < 2) {
      measures.push_back({"mean-pause", "mean pause (ms)", ""});
      measures.push_back({"safepoint-p99", "p99 time to safepoint (ms)", "safepoint_p99_ms"});
    } else {
      measures.push_back({"overhead", "lower-bound overhead (times)", "overhead_wall"});
    }
    if (!results.plan.values_of("rate").empty())
      measures.push_back({"step-p99", "p99 step (ms)", "step_p99_ms"});
    for (const Measure& measure : measures) figures.push_back(trend(results, cells, axis, measure));
  }
  for (Figure& figure : figures) figure.name += suffix;
  return figures;
}

std::vector<Figure> across_workloads(const Results& results, const Cells& cells,
                                     const std::string& suffix) {
  const Flags names = distinct(results.plan.values_of("workload"));
  const auto groups = groups_by(cells, axes_besides(results, {}));
  if (names.size() < 2 || groups.size() * names.size() < cells.size()) return {};
  std::vector<Figure> figures;
  for (const Measure& measure :
       {Measure{"overhead", "lower-bound overhead (times)", "overhead_wall"}, kTail}) {
    Figure& figure = figures.emplace_back(Figure{measure.name + "-by-workload" + suffix,
                                                 "Each workload's " + measure.label,
                                                 kIntervalNote + measure.note(),
                                                 Scale::of_names("workload", names),
                                                 {measure.label}});
    for (const auto& [name, group] : groups) {
      const std::size_t look = figure.series.size();
      const double shift = dodge(look, groups.size(), 0.6);
      Series& series = figure.series.emplace_back(Series{name, Style::markers, look});
      for (const CellResults* cell : group) {
        const Point point = measure.at(place_in(names, value_of(cell, "workload")) + shift, *cell);
        if (std::isfinite(point.y)) series.points.push_back(point);
      }
    }
  }
  return figures;
}

}  // namespace tessera::experiments
