#include <fmt/format.h>

#include <tessera/experiments/lab/sweep/plan.hpp>

namespace tessera::experiments {

std::vector<Settings> Plan::points() const {
  std::vector<Settings> points{{}};
  for (const Axis& axis : axes) {
    if (points.front().contains(axis.flag)) continue;
    if (points.size() * axis.values.size() * runs > kMostRuns)
      throw ConfigurationError{fmt::format("a plan can have {} runs at most", kMostRuns)};
    const std::vector<std::string> together = tied_to(axis.flag);
    std::vector<Settings> more;
    for (const Settings& point : points) {
      for (std::size_t i = 0; i < axis.values.size(); ++i) {
        more.push_back(point);
        for (const std::string& flag : together)
          more.back()[flag] = std::ranges::find(axes, flag, &Axis::flag)->values.at(i);
      }
    }
    points = std::move(more);
  }
  return points;
}

Settings Plan::cell_at(Settings point) const {
  for (const std::string& flag : subject_of(point).ignored_options(settings_of(point)))
    point.erase(flag);
  if (!point.contains("config")) return point;
  for (const auto& [flag, value] : configs.at(point.at("config")).options) point.erase(flag);
  return point;
}

Subject Plan::subject_of(const Settings& cell) const {
  return cell.contains("config") ? configs.at(cell.at("config")).applied_to(subject) : subject;
}

Settings Plan::settings_of(Settings cell) const {
  cell.erase("data");
  if (const auto name = cell.extract("config")) {
    for (const auto& [flag, value] : configs.at(name.mapped()).options) cell[flag] = value;
  }
  return cell;
}

Settings Plan::only_point(std::string_view command) const {
  for (const Axis& axis : axes) {
    if (axis.values.size() > 1)
      throw ConfigurationError{
          fmt::format("{} takes one {}; sweep takes several", command, axis.flag)};
  }
  return points().front();
}

std::vector<std::string> Plan::values_of(std::string_view flag) const {
  const auto found = std::ranges::find(axes, flag, &Axis::flag);
  return found == axes.end() ? std::vector<std::string>{} : found->values;
}

std::vector<std::string> Plan::tied_to(const std::string& flag) const {
  for (const std::vector<std::string>& tie : ties) {
    if (std::ranges::count(tie, flag) != 0) return tie;
  }
  return {flag};
}

void Plan::set_axis(const std::string& flag, std::vector<std::string> values) {
  std::erase_if(axes, [&](const Axis& axis) { return axis.flag == flag; });
  if (values.empty()) return;
  axes.push_back({flag, std::move(values)});
  std::ranges::sort(axes, {}, [](const Axis& axis) {
    return std::ranges::find(axis_kinds(), axis.flag, &AxisKind::flag);
  });
}

void to_json(Json& json, const Plan& plan) {
  json = {{"subject", plan.subject}, {"axes", Json::object()},  {"ties", plan.ties},
          {"runs", plan.runs},       {"configs", plan.configs}, {"metrics", plan.compared}};
  for (const Axis& axis : plan.axes) json["axes"][axis.flag] = axis.values;
  if (plan.baseline)
    json["baseline"] = {{"axis", plan.baseline->flag}, {"value", plan.baseline->value}};
}

void from_json(const Json& json, Plan& plan) {
  json.at("subject").get_to(plan.subject);
  json.at("ties").get_to(plan.ties);
  json.at("runs").get_to(plan.runs);
  for (const auto& axis : json.at("axes").items())
    plan.axes.push_back({axis.key(), axis.value().get<std::vector<std::string>>()});
  if (json.contains("configs")) json.at("configs").get_to(plan.configs);
  if (json.contains("metrics")) json.at("metrics").get_to(plan.compared);
  if (json.contains("baseline"))
    plan.baseline = {json.at("baseline").at("axis"), json.at("baseline").at("value")};
}

}  // namespace tessera::experiments
