#include <bit>

#include <fmt/format.h>

#include <tessera/experiments/lab/sweep/scaling.hpp>

namespace tessera::experiments {
namespace {

std::vector<std::size_t> core_counts(const Plan& plan, unsigned at_hand) {
  std::vector<std::size_t> counts;
  for (const std::string& given : plan.values_of("cores")) counts.push_back(std::stoul(given));
  std::ranges::sort(counts);
  if (!counts.empty()) return counts;
  for (std::size_t cores = 1; cores < at_hand; cores *= 2) counts.push_back(cores);
  counts.push_back(at_hand);
  return counts;
}

}  // namespace

Plan scaling_plan(Plan plan, unsigned cores_at_hand) {
  if (!plan.values_of("threads").empty() || !plan.ties.empty() ||
      plan.values_of("shards").size() > 1 || plan.values_of("heap").size() > 1) {
    throw ConfigurationError{
        "scale sets the threads itself, and takes no tie, and one heap and one "
        "number of shards; --cores chooses where it measures"};
  }
  const std::vector<std::size_t> counts = core_counts(plan, cores_at_hand);
  const std::size_t most = counts.back();
  const Settings given = plan.cells().front();
  // A trace brings its own threads, and its shards are whole copies of a program.
  const bool has_traces = !plan.subject.traces.empty();
  const std::size_t shards = given.contains("shards") ? std::stoul(given.at("shards"))
                                                      : std::max(most, has_traces ? 1 : 64UL);
  if (shards < most && !has_traces)
    throw ConfigurationError{fmt::format("{} cores need as many shards", most)};
  const auto takes = [&](const char* flag) {
    return plan.subject.program.empty() || plan.subject.mentions(flag);
  };

  std::map<std::string, std::vector<std::string>> columns;
  for (const bool grows : {false, true}) {
    if (grows && (!takes("shards") || counts.size() == 1 || shards < most)) break;
    for (const std::size_t cores : counts) {
      const std::size_t own_shards = grows ? shards * cores / most : shards;
      columns["data"].emplace_back(grows ? "growing" : "fixed");
      columns["cores"].push_back(std::to_string(cores));
      if (takes("threads") && !has_traces) columns["threads"].push_back(std::to_string(cores));
      if (takes("shards")) columns["shards"].push_back(std::to_string(own_shards));
      if (!given.contains("heap") || heap_multiple(given.at("heap"))) continue;
      const auto heap = static_cast<std::size_t>(*magnitude(given.at("heap")));
      columns["heap"].push_back(size_text(align_up(heap / shards * own_shards, 1_MiB)));
    }
  }
  plan.ties.emplace_back();
  for (const auto& [flag, values] : columns) {
    plan.set_axis(flag, values);
    plan.ties.back().push_back(flag);
  }
  return plan;
}

ScalingBound ScalingBound::of(const Repeats& measured, double measured_cores, double cores) {
  const double work = measured.mean("work_ms");
  const auto has_several_heaps = [](const Trial& trial) {
    return trial.result.value("heaps", 1) > 1;
  };
  if (!(work > 0) || std::ranges::any_of(measured.trials, has_several_heaps)) return {};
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

Estimate mean_pause_ms(const Repeats& repeats) {
  return repeats.estimate([](const Json& result) -> std::optional<double> {
    const double count = metric("pauses").in(result).value_or(0);
    if (count == 0) return {};
    return metric("pause_total_ms").in(result).value_or(0) / count;
  });
}

Table scaling_table(const Results& results, const std::string& hardware) {
  std::vector<std::string> others = results.varied_axes();
  std::erase_if(others, [&](const std::string& flag) {
    return std::ranges::count(results.plan.ties.back(), flag) != 0;
  });
  Table table{{Row(others.begin(), others.end())}};
  table.rows[0].insert(table.rows[0].end(),
                       {"data", "cores", results.throughput_unit(), "pauses", "mean pause ms",
                        "pause p99 ms", "to safepoint p99 ms", ""});
  const std::string most = results.plan.values_of("cores").back();
  for (const CellResults& cell : results.cells) {
    if (cell.hardware != hardware) continue;
    const Settings& planned = cell.cell.planned;
    const auto add_row = [&](const Row& rest) {
      Row& row = table.rows.emplace_back();
      for (const std::string& flag : others) row.emplace_back(planned.at(flag));
      row.insert(row.end(), rest.begin(), rest.end());
      row.resize(table.rows[0].size());
    };
    add_row({planned.at("data"), planned.at("cores"), cell.text_of("throughput"),
             cell_text(std::round(cell.mean("pauses"))), rounded(mean_pause_ms(cell).mean),
             cell.text_of("pause_p99_ms"), cell.text_of("safepoint_p99_ms"), cell.failures()});
    if (planned.at("data") != "fixed" || planned.at("cores") != most) continue;
    for (const double cores : cores_beyond(std::stod(most))) {
      const ScalingBound bound = ScalingBound::of(cell, std::stod(most), cores);
      if (std::isnan(bound.mean_pause_ms)) break;
      add_row({"fixed", fmt::format("{} (bound)", cores), "at most " + rounded(bound.throughput),
               "", "at least " + rounded(bound.mean_pause_ms)});
    }
  }
  return table;
}

}  // namespace tessera::experiments
