#include <fmt/format.h>

#include <tessera/experiments/report/sweep/sweep_grid.hpp>

namespace tessera::experiments {

Point Measure::at(double x, const Results& results, const CellResults& cell, double unit) const {
  const Estimate value = cell.estimate(metric);
  const std::string cell_name = results.name_of(cell);
  return {.x = x,
          .y = value.mean / unit,
          .low = std::max(value.low(), 0.0) / unit,
          .high = value.high() / unit,
          .is_thin = cell.is_thin(metric),
          .note = fmt::format("{}{}{} {}", cell_name, cell_name.empty() ? "" : ": ", label,
                              cell.text_of(metric)),
          .anchor = cell.anchor};
}

std::string Measure::note() const {
  return experiments::metric(metric).quantile == 0
             ? ""
             : " A white centre, or an asterisk, means too few samples in a run.";
}

Flags axes_besides(const Results& results, const Flags& used) {
  Flags flags = results.varied_axes();
  std::erase(flags, "workload");
  for (const std::string& flag : used) {
    for (const std::string& other : results.plan.tied_to(flag)) {
      if (other != "data") std::erase(flags, other);
    }
  }
  return flags;
}

std::vector<Group> groups_by(const Grid& grid, const Flags& flags, const Flags& along) {
  constexpr std::size_t kMostSeries = 9;
  std::vector<Group> groups;
  std::map<Settings, std::size_t> places;
  std::set<std::pair<const CellResults*, Flags>> seen;
  for (const ServedPoint& served : grid) {
    Flags position;
    for (const std::string& flag : along) position.push_back(value_of(served.point, flag));
    if (!seen.emplace(served.results, position).second) continue;
    Settings own;
    for (const std::string& flag : flags) {
      if (served.results->cell.planned.contains(flag)) own[flag] = served.point.at(flag);
    }
    const auto [found, is_new] = places.emplace(own, groups.size());
    if (is_new) groups.push_back({describe(own)});
    groups[found->second].grid.push_back(served);
  }
  groups.resize(std::min(groups.size(), kMostSeries));
  return groups;
}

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

}  // namespace tessera::experiments
