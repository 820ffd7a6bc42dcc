#include <fmt/format.h>

#include <tessera/experiments/lab/metrics.hpp>
#include <tessera/regions/errors.hpp>

namespace tessera::experiments {
namespace {

/// What their names begin with, and where a result has them.
constexpr std::array<std::pair<std::string_view, const char*>, 2> kFigureGroups{
    {{"figure_", "collector_figures"}, {"workload_figure_", "figures"}}};

double number_or_zero(std::string_view name, const Json& result) {
  return metric(name).in(result).value_or(0);
}

std::optional<double> quotient(double over, double under) {
  return under > 0 ? std::optional{over / under} : std::nullopt;
}

std::optional<double> time_per_step(const Json& result) {
  return quotient(1e6, number_or_zero("throughput", result));
}

std::optional<double> cpu_per_step(const Json& result) {
  return quotient(1e6 * number_or_zero("cpu_s", result),
                  number_or_zero("throughput", result) * number_or_zero("wall_s", result));
}

std::optional<double> mean_pause(const Json& result) {
  return quotient(number_or_zero("pause_total_ms", result), number_or_zero("pauses", result));
}

}  // namespace

std::optional<double> Metric::in(const Json& result) const {
  if (derive != nullptr) return derive(result);
  if (quantile != 0 && samples().in(result).value_or(0) == 0) return {};
  if (!result.contains(group)) return {};
  const Json* value = &result.at(group);
  if (!key.empty()) value = value->contains(key) ? &value->at(key) : nullptr;
  return value != nullptr && value->is_number() ? std::optional{value->get<double>()}
                                                : std::nullopt;
}

const Metric& Metric::samples() const { return metric(group == "step_ms" ? "steps" : "pauses"); }

const std::vector<Metric>& metrics() {
  static const std::vector<Metric> all{
      {"throughput", "throughput"},
      {"wall_s", "wall_s"},
      {"cpu_s", "cpu_s"},
      {"overhead_wall", "overhead", "wall"},
      {"overhead_cpu", "overhead", "cpu"},
      {"pauses", "pause_ms", "count"},
      {"pause_total_ms", "pause_ms", "total"},
      {"pause_p50_ms", "pause_ms", "p50", 0.5},
      {"pause_p99_ms", "pause_ms", "p99", 0.99},
      {"pause_p999_ms", "pause_ms", "p999", 0.999},
      {"pause_p9999_ms", "pause_ms", "p9999", 0.9999},
      {"pause_max_ms", "pause_ms", "max"},
      {"safepoint_p50_ms", "safepoint_ms", "p50", 0.5},
      {"safepoint_p99_ms", "safepoint_ms", "p99", 0.99},
      {"safepoint_max_ms", "safepoint_ms", "max"},
      {"stall_total_ms", "stall_ms", "total"},
      {"stall_max_ms", "stall_ms", "max"},
      {"steps", "step_ms", "count"},
      {"step_p50_ms", "step_ms", "p50", 0.5},
      {"step_p99_ms", "step_ms", "p99", 0.99},
      {"step_p999_ms", "step_ms", "p999", 0.999},
      {"step_p9999_ms", "step_ms", "p9999", 0.9999},
      {"step_max_ms", "step_ms", "max"},
      {"unserved_steps", "unserved_steps"},
      {"utilisation_10ms", "utilisation", "10ms"},
      {"utilisation_100ms", "utilisation", "100ms"},
      {"utilisation_1000ms", "utilisation", "1000ms"},
      {"full_pauses", "collections", "full"},
      {"work_ms", "parallelism", "work_ms"},
      {"critical_path_ms", "parallelism", "critical_path_ms"},
      {"serial_ms", "parallelism", "serial_ms"},
      {"humongous_share", "regions", "humongous_share"},
      {"tail_waste_bytes", "regions", "tail_waste_bytes"},
      {"remembered_bytes", "regions", "remembered_bytes"},
      {"regions_per_worker", "regions", "regions_per_worker"},
      {"footprint_bytes", "regions", "footprint_bytes"},
      {"peak_rss_bytes", "peak_rss_bytes"},
      {.name = "time_per_step_us", .derive = time_per_step},
      {.name = "cpu_per_step_us", .derive = cpu_per_step},
      {.name = "pause_mean_ms", .derive = mean_pause},
      {"final_collection_ms", "final_collection_ms"},
      {"live_bytes", "live_bytes"},
      {"allocated_across_nodes_share", "across_nodes", "allocated_share"},
      {"copied_across_nodes_share", "across_nodes", "copied_share"},
      {"cpu_lost_s", "contention", "lost_s"}};
  return all;
}

std::vector<std::string> figure_names_in(const Json& result) {
  std::vector<std::string> names;
  for (const auto& [prefix, group] : kFigureGroups) {
    if (!result.contains(group)) continue;
    for (const auto& item : result.at(group).items())
      names.push_back(std::string{prefix} + item.key());
  }
  return names;
}

const Metric& metric(std::string_view name) {
  const auto found = std::ranges::find(metrics(), name, &Metric::name);
  if (found != metrics().end()) return *found;
  static std::map<std::string, Metric> figures;
  for (const auto& [prefix, group] : kFigureGroups) {
    if (!name.starts_with(prefix)) continue;
    const Metric figure{std::string{name}, group, std::string{name.substr(prefix.size())}};
    return figures.try_emplace(figure.name, figure).first->second;
  }
  throw ConfigurationError{fmt::format(
      "there is no metric {:?}; they are named as in runs.csv, such as pause_p99_ms", name)};
}

}  // namespace tessera::experiments
