#include <tessera/experiments/report/page/figure.hpp>

namespace tessera::experiments {

Scale Scale::of_names(std::string label, const std::vector<std::string>& names) {
  Scale scale{.label = std::move(label),
              .least = -0.5,
              .most = static_cast<double>(names.size()) - 0.5,
              .is_nominal = true};
  for (const std::string& name : names) scale.ticks.emplace_back(scale.ticks.size(), name);
  return scale;
}

Scale Scale::of_percentiles() {
  return {.label = "percentile (nines)",
          .most = 4.1,
          .ticks = {{0, "0"}, {1, "90"}, {2, "99"}, {3, "99.9"}, {4, "99.99"}}};
}

bool Figure::is_empty() const {
  return std::ranges::all_of(series, [](const Series& one) { return one.points.empty(); });
}

Table Figure::table() const {
  const auto value_on = [](const Scale& scale, double place) -> Json {
    if (!scale.is_nominal) return place;
    return scale.ticks.at(static_cast<std::size_t>(std::lround(place))).second;
  };
  Table table{{{"series", x.label, y.label}}};
  const bool has_values = !value_label.empty();
  if (has_values) table.rows[0].emplace_back(value_label);
  table.rows[0].insert(table.rows[0].end(), {"low", "high", "x_ci95", "label", "too_few_samples"});
  const bool has_spans = std::ranges::count(series, Series::Style::spans, &Series::style) != 0;
  if (has_spans) table.rows[0].emplace_back("length");
  for (const Series& one : series) {
    for (const Point& point : one.points) {
      Row& row = table.rows.emplace_back(Row{one.name, value_on(x, point.x), value_on(y, point.y)});
      if (has_values) row.emplace_back(point.value);
      row.insert(row.end(), {point.low, point.high, point.x_margin, printable(point.label),
                             point.is_thin ? "yes" : ""});
      if (has_spans) row.emplace_back(point.length);
    }
  }
  return table;
}

const char* colour_of(const Series& series) {
  const bool is_grey =
      series.style == Series::Style::trace || series.style == Series::Style::unmeasured;
  return is_grey ? "#999999" : kSeriesColours.at(series.look % kSeriesColours.size());
}

bool thin_out(std::vector<Point>& points, std::size_t columns) {
  if (points.size() <= 3 * columns) return false;
  const double width = (points.back().x - points.front().x) / static_cast<double>(columns);
  std::vector<Point> kept;
  for (auto first = points.begin(); first != points.end();) {
    const auto end = std::find_if(first, points.end(), [&](const Point& point) {
      return point.x > first->x + std::abs(width);
    });
    const auto [lowest, highest] = std::ranges::minmax_element(first, end, {}, &Point::y);
    kept.push_back(*std::min(lowest, highest));
    if (lowest != highest) kept.push_back(*std::max(lowest, highest));
    first = end;
  }
  points = std::move(kept);
  return true;
}

}  // namespace tessera::experiments
