#include <bit>

#include <fmt/format.h>

#include <tessera/experiments/lab/results/overview.hpp>
#include <tessera/experiments/lab/results/scaling_bound.hpp>

namespace tessera::experiments {
namespace {

double all_pauses_of(const Repeats& measured) {
  return measured.mean("pauses") * static_cast<double>(measured.count(Status::ok));
}

std::string percent_text(double share) {
  return std::isfinite(share) ? fmt::format("{:.1f}%", 100 * share) : "";
}

Row node_figures_of(const CellResults& cell) {
  const Estimate nodes = cell.estimate(
      [](const Json& result) { return Metric{"nodes", "machine", "nodes"}.in(result); });
  return {cell_text(nodes.mean), percent_text(cell.mean("allocated_across_nodes_share")),
          percent_text(cell.mean("copied_across_nodes_share"))};
}

std::vector<Row> bound_rows(const CellResults& cell, double measured_cores) {
  if (all_pauses_of(cell) < ScalingBound::kFewestPauses)
    return {{"fixed", "no bound", fmt::format("from {:.0f} pauses", all_pauses_of(cell))}};
  std::vector<Row> rows;
  for (const double cores : cores_beyond(measured_cores)) {
    const ScalingBound bound = ScalingBound::of(cell, measured_cores, cores);
    if (std::isnan(bound.mean_pause_ms)) break;
    rows.push_back({"fixed", fmt::format("{} (bound)", cores), "",
                    "at most " + rounded(bound.throughput), "",
                    "at least " + rounded(bound.mean_pause_ms)});
  }
  return rows;
}

}  // namespace

ScalingBound ScalingBound::of(const Repeats& measured, double measured_cores, double cores) {
  const double work = measured.mean("work_ms");
  const auto has_several_heaps = [](const Trial& trial) {
    return trial.result.value("heaps", 1) > 1;
  };
  if (!(work > 0) || all_pauses_of(measured) < kFewestPauses ||
      std::ranges::any_of(measured.trials, has_several_heaps))
    return {};
  const double serial = measured.mean("serial_ms");
  const double paused =
      std::max(measured.mean("critical_path_ms"), serial + (work - serial) / cores);
  const double wall = 1e3 * measured.mean("wall_s");
  const double running = (wall - measured.mean("pause_total_ms")) * measured_cores / cores;
  return {paused / measured.mean("pauses"),
          measured.mean("throughput") * wall / (running + paused)};
}

std::vector<double> cores_beyond(double measured_cores) {
  const auto measured = static_cast<unsigned>(measured_cores);
  std::vector<double> counts;
  for (unsigned cores = std::bit_ceil(measured + 1); cores <= std::max(128U, 4 * measured);
       cores *= 2)
    counts.push_back(cores);
  return counts;
}

Table scaling_table(const Results& results, const std::string& hardware) {
  std::vector<std::string> others = results.varied_axes();
  for (const std::string& flag : results.plan.tied_to("cores")) std::erase(others, flag);
  const bool has_nodes = std::ranges::any_of(results.cells, [&](const CellResults& cell) {
    return cell.hardware == hardware && std::isfinite(cell.mean("allocated_across_nodes_share"));
  });
  Row heading(others.begin(), others.end());
  heading.insert(heading.end(), {"data", "cores", "runs", results.throughput_unit(), "pauses",
                                 "mean pause ms", "pause p99 ms", "to safepoint p99 ms"});
  if (has_nodes) heading.insert(heading.end(), {"nodes", "allocated across", "copied across"});
  Table table{{heading}};
  const std::string most = results.plan.values_of("cores").back();
  for (const CellResults* cell : results.cells_on(hardware)) {
    const Settings& planned = cell->cell.planned;
    std::vector<Row> rows{{planned.at("data"), value_of(planned, "cores"), runs_cell(*cell),
                           cell->text_of("throughput"), cell_text(std::round(cell->mean("pauses"))),
                           rounded(cell->mean("pause_mean_ms")), cell->text_of("pause_p99_ms"),
                           cell->text_of("safepoint_p99_ms")}};
    if (has_nodes) std::ranges::move(node_figures_of(*cell), std::back_inserter(rows.front()));
    if (planned.at("data") == "fixed" && value_of(planned, "cores") == most)
      std::ranges::move(bound_rows(*cell, std::stod(most)), std::back_inserter(rows));
    for (const Row& rest : rows) {
      Row& row = table.rows.emplace_back();
      for (const std::string& flag : others) row.emplace_back(value_of(planned, flag));
      row.insert(row.end(), rest.begin(), rest.end());
      row.resize(heading.size());
    }
  }
  return table;
}

std::string scaling_legend() {
  return fmt::format(
      "Means, with 95% confidence intervals. A bound is predicted from the recorded work and\n"
      "critical path, and was not measured. It needs {} pauses, which a longer --duration gives.",
      ScalingBound::kFewestPauses);
}

}  // namespace tessera::experiments
