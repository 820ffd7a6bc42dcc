#include <fmt/format.h>
#include <fmt/ranges.h>

#include <tessera/experiments/analysis/summary_output.hpp>
#include <tessera/regions/errors.hpp>

namespace tessera::experiments {
namespace {

Json region_use_json(const std::optional<RegionUse>& use) {
  if (!use) return {};
  return {{"humongous_share", use->humongous_share},
          {"tail_waste_bytes", std::llround(use->tail_waste_bytes)},
          {"remembered_bytes", std::llround(use->remembered_bytes)},
          {"regions_per_worker", use->regions_per_worker},
          {"footprint_bytes", std::llround(use->footprint_bytes)}};
}

Json evacuations_json(const EvacuationCosts& costs) {
  return {{"count", costs.count},
          {"duration_ms", costs.duration_ms},
          {"background_ms", costs.background_ms},
          {"assists_ms", costs.assists_ms},
          {"healing_ms", costs.healing_ms},
          {"heals", costs.heals}};
}

Json node_traffic_json(const std::optional<NodeTraffic>& traffic) {
  if (!traffic) return {};
  return {{"allocated_bytes", traffic->allocated_across_bytes},
          {"allocated_share", traffic->allocated_share()},
          {"copied_bytes", traffic->copied_across_bytes},
          {"copied_share", traffic->copied_share()}};
}

}  // namespace

Json distribution_json(const Distribution& distribution) {
  Json json{{"count", distribution.count}, {"total", distribution.total}};
  Json too_few = Json::array();
  for (const Percentile& percentile : kPercentiles) {
    json[std::string{percentile.key}] = distribution.*percentile.member;
    if (!has_enough_samples(static_cast<double>(distribution.count), percentile.quantile))
      too_few.push_back(percentile.key);
  }
  json["max"] = distribution.max;
  json["too_few"] = too_few;
  return json;
}

Json summary_json(const Summary& summary) {
  Json utilisation;
  for (std::size_t i = 0; i < kUtilisationWidthsMs.size(); ++i) {
    const std::optional<double> share = summary.utilisation.at(i);
    utilisation[fmt::format("{}ms", kUtilisationWidthsMs.at(i))] = share ? Json(*share) : Json{};
  }
  return {{"wall_s", summary.wall_s},
          {"cpu_s", summary.cpu_s},
          {"throughput", static_cast<double>(summary.steps.count) / summary.wall_s},
          {"throughput_unit", "steps/s"},
          {"step_ms", distribution_json(summary.steps)},
          {"pause_ms", distribution_json(summary.pauses)},
          {"stall_ms", distribution_json(summary.stalls)},
          {"safepoint_ms", distribution_json(summary.safepoints)},
          {"utilisation", utilisation},
          {"parallelism",
           {{"work_ms", in_milliseconds(summary.parallelism.work)},
            {"critical_path_ms", in_milliseconds(summary.parallelism.critical_path)},
            {"serial_ms", in_milliseconds(summary.parallelism.serial)}}},
          {"collections",
           {{"young", summary.count(PauseKind::young)},
            {"mixed", summary.count(PauseKind::mixed)},
            {"counting", summary.count(PauseKind::counting)},
            {"full", summary.count(PauseKind::full)},
            {"mark_cycles", summary.mark_cycles}}},
          {"evacuations", evacuations_json(summary.evacuations)},
          {"regions", region_use_json(summary.regions)},
          {"across_nodes", node_traffic_json(summary.across_nodes)},
          {"allocated_bytes_per_s",
           summary.allocated_bytes_per_s ? Json(*summary.allocated_bytes_per_s) : Json{}},
          {"collector_figures", figures_json(summary.collector_figures)}};
}

std::string percentile_text(double value, double count, double quantile) {
  return rounded(value) + (count == 0 || has_enough_samples(count, quantile) ? "" : "*");
}

Table latency_table(const Summary& summary) {
  Table table{{{"ms", "samples"}}};
  for (const Percentile& percentile : kPercentiles) table.rows[0].emplace_back(percentile.name);
  table.rows[0].emplace_back("longest");
  for (const auto& [name, times] : {std::pair{"steps", summary.steps},
                                    {"pauses", summary.pauses},
                                    {"stalls", summary.stalls},
                                    {"time to safepoint", summary.safepoints}}) {
    if (times.count == 0) continue;
    Row& row = table.rows.emplace_back(Row{name, times.count});
    for (const Percentile& percentile : kPercentiles) {
      row.emplace_back(percentile_text(times.*percentile.member, static_cast<double>(times.count),
                                       percentile.quantile));
    }
    row.emplace_back(rounded(times.max));
  }
  return table;
}

std::string evacuations_text(const Summary& summary) {
  const EvacuationCosts& costs = summary.evacuations;
  return fmt::format(
      "{} beside the program took {} ms in the background, {} ms of assists and {} ms in the load "
      "barrier's slow path",
      counted(costs.count, "evacuation"), rounded(costs.background_ms), rounded(costs.assists_ms),
      rounded(costs.healing_ms));
}

std::string node_traffic_text(const NodeTraffic& traffic) {
  return fmt::format("{} ({:.1f}%) was allocated and {} ({:.1f}%) copied across memory nodes",
                     format_size(traffic.allocated_across_bytes), 100 * traffic.allocated_share(),
                     format_size(traffic.copied_across_bytes), 100 * traffic.copied_share());
}

std::string machine_text(const Json& machine) {
  if (!machine.is_object()) return "an unknown machine";
  std::vector<std::string> parts{machine.value("cpu", ""),
                                 counted(machine.value("cores", 0U), "core")};
  if (const unsigned threads = machine.value("threads_per_core", 1U); threads > 1)
    parts.back() += fmt::format(" ({} to each physical one)", threads);
  for (const auto& [key, noun] : {std::pair{"sockets", "socket"}, {"nodes", "memory node"}}) {
    if (machine.value(key, 1U) > 1) parts.push_back(counted(machine.at(key), noun));
  }
  parts.push_back(format_size(machine.value("memory_bytes", 0UL)));
  if (const std::string governor = machine.value("governor", "unknown"); governor != "unknown")
    parts.push_back("governor " + governor);
  return fmt::format("{}; {}", fmt::join(parts, ", "), machine.value("system", ""));
}

std::string build_text(const Json& build) {
  if (!build.is_object()) return "";
  const std::string commit = build.value("commit", "");
  return build.value("type", "") + (commit.empty() ? "" : ", from commit " + commit);
}

std::string utilisation_text(const Summary& summary) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < kUtilisationWidthsMs.size(); ++i) {
    if (const std::optional<double> share = summary.utilisation.at(i))
      parts.push_back(fmt::format("{:.0f}% in {} ms", 100 * *share, kUtilisationWidthsMs.at(i)));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace tessera::experiments
