#include <set>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <tessera/experiments/lab/sweep/result_tables.hpp>

namespace tessera::experiments {
namespace {

Row leading_columns(const Results& results) {
  Row row{"hardware"};
  if (!results.plan.subject.program.empty()) row.emplace_back("program");
  for (const Axis& axis : results.plan.axes)
    row.emplace_back(boost::replace_all_copy(axis.flag, "-", "_"));
  row.insert(row.end(), {"heap_bytes", "throughput_unit"});
  return row;
}

Row leading_cells(const Results& results, const CellResults& cell, const std::string& unit) {
  Row row{cell.hardware};
  if (!results.plan.subject.program.empty()) row.emplace_back(results.plan.subject.command_line());
  for (const Axis& axis : results.plan.axes) row.emplace_back(cell.cell.planned.at(axis.flag));
  const auto heap = cell.cell.settings.find("heap");
  row.push_back(heap == cell.cell.settings.end()
                    ? Json{}
                    : Json(std::llround(magnitude(heap->second).value_or(0))));
  row.emplace_back(unit);
  return row;
}

}  // namespace

Table runs_table(const Results& results) {
  Table table{{leading_columns(results)}};
  table.rows[0].insert(table.rows[0].end(), {"job", "status", "message"});
  for (const Metric& one : metrics()) table.rows[0].emplace_back(one.name);
  const std::string unit = results.throughput_unit();
  for (const CellResults& cell : results.cells) {
    for (std::size_t i = 0; i < cell.trials.size(); ++i) {
      const Trial& trial = cell.trials[i];
      Row& row = table.rows.emplace_back(leading_cells(results, cell, unit));
      row.insert(row.end(), {cell.jobs[i], name_of(trial.status, kStatusNames), trial.message});
      for (const Metric& one : metrics()) row.emplace_back(one.in(trial.result).value_or(NAN));
    }
  }
  return table;
}

Table cells_table(const Results& results) {
  Table table{{leading_columns(results)}};
  table.rows[0].insert(table.rows[0].end(), {"good_runs", "failures", "too_few_samples"});
  for (const Metric& one : metrics())
    table.rows[0].insert(table.rows[0].end(), {one.name, fmt::format("{}_ci95", one.name)});
  const std::string unit = results.throughput_unit();
  for (const CellResults& cell : results.cells) {
    Row& row = table.rows.emplace_back(leading_cells(results, cell, unit));
    std::string thin;
    for (const Metric& one : metrics()) {
      if (cell.is_thin(one.name)) thin += fmt::format("{}{}", thin.empty() ? "" : " ", one.name);
    }
    row.insert(row.end(), {cell.count(Status::ok), cell.failures(), thin});
    for (const Metric& one : metrics()) {
      const Estimate estimate = cell.estimate(one.name);
      row.insert(row.end(), {estimate.mean, estimate.margin});
    }
  }
  return table;
}

Table overview_table(const Results& results, const std::string& hardware) {
  const std::vector<std::string> varied = results.varied_axes();
  const bool has_rate = !results.plan.values_of("rate").empty();
  Table table{{Row(varied.begin(), varied.end())}};
  table.rows[0].insert(table.rows[0].end(), {"heap size", "runs", results.throughput_unit(),
                                             "overhead", "pauses", "pause p99 ms", "pause max ms"});
  if (has_rate) table.rows[0].insert(table.rows[0].end(), {"steps", "step p99.9 ms"});
  table.rows[0].emplace_back("step max ms");
  for (const CellResults& cell : results.cells) {
    if (cell.hardware != hardware) continue;
    Row& row = table.rows.emplace_back();
    for (const std::string& flag : varied) row.emplace_back(cell.cell.planned.at(flag));
    row.emplace_back(cell.cell.settings.contains("heap") ? cell.cell.settings.at("heap")
                                                         : "its own");
    const std::string failures = cell.failures();
    const std::size_t good = cell.count(Status::ok);
    row.emplace_back(cell.trials.empty() ? "not run"
                     : failures.empty()  ? std::to_string(good)
                     : good == 0         ? failures
                                         : fmt::format("{} and {}", good, failures));
    row.insert(row.end(), {cell.text_of("throughput"), cell.text_of("overhead_wall"),
                           cell_text(std::round(cell.mean("pauses"))), cell.text_of("pause_p99_ms"),
                           cell.text_of("pause_max_ms")});
    if (has_rate)
      row.insert(row.end(),
                 {cell_text(std::round(cell.mean("steps"))), cell.text_of("step_p999_ms")});
    row.emplace_back(cell.mean("steps") > 0 ? cell.text_of("step_max_ms") : "");
  }
  return table;
}

std::vector<std::string> failure_notes(const Results& results) {
  constexpr std::size_t kMostNotes = 10;
  const std::vector<std::string> varied = results.varied_axes();
  std::vector<std::string> notes;
  std::set<std::string> seen;
  for (const CellResults& cell : results.cells) {
    const auto bad = std::ranges::find_if_not(cell.trials, &Trial::is_ok);
    if (bad == cell.trials.end() || !seen.insert(bad->message).second) continue;
    if (notes.size() == kMostNotes) {
      notes.emplace_back("The other failures are in runs.csv.");
      break;
    }
    Settings own;
    for (const std::string& flag : varied) own[flag] = cell.cell.planned.at(flag);
    notes.push_back(
        printable(fmt::format("{}{}{}", describe(own), own.empty() ? "" : ": ", bad->problem())));
  }
  return notes;
}

std::string title_of(const Results& results) {
  Settings common = results.cells.front().cell.planned;
  for (const std::string& flag : results.varied_axes()) common.erase(flag);
  std::string title = results.plan.subject.command_line();
  if (auto workload = common.extract("workload")) title = workload.mapped();
  if (title.empty()) title = counted(results.plan.values_of("workload").size(), "workload");
  return printable(common.empty() ? title : title + ", " + describe(common));
}

}  // namespace tessera::experiments
