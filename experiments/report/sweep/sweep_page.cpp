#include <fmt/format.h>

#include <tessera/experiments/analysis/summary_output.hpp>
#include <tessera/experiments/lab/results/comparison.hpp>
#include <tessera/experiments/lab/results/overview.hpp>
#include <tessera/experiments/report/sweep/sweep_figures.hpp>
#include <tessera/experiments/report/sweep/sweep_page.hpp>

namespace tessera::experiments {
namespace {

void add_hardware(Page& page, const Results& results, const std::string& hardware,
                  const std::string& suffix) {
  page.add_heading("On " + machine_text(results.machines.at(hardware)));
  if (results.has_several_builds) page.add_paragraph(hardware);
  for (const std::string& note : build_notes(results, hardware)) page.add_paragraph(note);
  if (const Comparison comparison{results, hardware}; !comparison.is_empty()) {
    page.add_heading(comparison.title());
    page.add_table(comparison.table());
    page.add_paragraph(comparison.legend());
    for (const std::string& verdict : comparison.verdicts()) page.add_paragraph(verdict);
    page.add_heading("Each cell");
  }
  page.add_table(overview_table(results, hardware));
  page.add_paragraph(overview_legend(results, hardware));
  const Grid all = results.points_on(hardware);
  std::map<std::string, Grid> by_workload;
  for (const ServedPoint& served : all)
    by_workload[value_of(served.point, "workload")].push_back(served);
  page.add_figures(across_workloads(results, all, suffix));
  for (const auto& [workload, grid] : by_workload) {
    if (by_workload.size() > 1) page.add_heading(workload);
    page.add_figures(workload_figures(
        results, grid, by_workload.size() > 1 ? fmt::format("-{}{}", workload, suffix) : suffix));
  }
}

/// A run that was made on another machine has left its logs there.
std::string log_of(const SweepFolder& folder, std::size_t job) {
  if (!is_directory(folder.logs_of(job))) return "";
  const std::vector<Path> logs = event_logs_in(folder.logs_of(job));
  return (logs.size() == 1 ? logs.front() : folder.logs_of(job)).lexically_relative(folder.path());
}

Table runs_of(const CellResults& cell, const SweepFolder& folder, const std::string& unit) {
  Table table{{{"job", "ended", unit, "CPU s", "pauses", "pause p99 ms", "pause max ms",
                "step p99.9 ms", "log"}}};
  for (std::size_t i = 0; i < cell.trials.size(); ++i) {
    const Trial& trial = cell.trials[i];
    const auto figure = [&](const char* name) {
      return metric(name).in(trial.result).value_or(NAN);
    };
    table.rows.push_back({cell.jobs[i],
                          fmt::format("{}{}", name_of(trial.status, kStatusNames),
                                      trial.was_starved() ? ", starved" : ""),
                          rounded(figure("throughput")), rounded(figure("cpu_s")), figure("pauses"),
                          rounded(figure("pause_p99_ms")), rounded(figure("pause_max_ms")),
                          rounded(figure("step_p999_ms")), log_of(folder, cell.jobs[i])});
  }
  return table;
}

void add_runs(Page& page, const Results& results, const SweepFolder& folder) {
  page.add_heading("The runs");
  page.add_paragraph(
      "The logs lie in the sweep's folder, and `tessera report` makes a page of any one.");
  const std::string unit = results.throughput_unit();
  for (const auto& [hardware, machine] : results.machines) {
    for (const CellResults* cell : results.cells_on(hardware)) {
      std::string name = results.name_of(*cell);
      if (name.empty()) name = title_of(results);
      if (results.machines.size() > 1) name += ", on " + hardware;
      page.add_choice(name, [&] { page.add_table(runs_of(*cell, folder, unit)); }, cell->anchor);
    }
  }
}

}  // namespace

Page sweep_page(const SweepFolder& folder) {
  const Results results{folder};
  Page page{title_of(results)};
  std::size_t runs = 0;
  for (const CellResults& cell : results.cells) runs += cell.trials.size();
  page.add_paragraph(fmt::format("{} with {} each, in fresh processes and in shuffled order.",
                                 counted(folder.schedule().cells.size(), "cell"),
                                 counted(results.plan.runs, "run")));
  if (runs < folder.schedule().jobs.size())
    page.add_warning(
        fmt::format("Only {} of {} runs are done.", runs, folder.schedule().jobs.size()));
  for (const auto& notes : {disagreements_in(results), caveats_of(results)}) {
    for (const std::string& note : notes) page.add_warning(note);
  }
  int number = 0;
  for (const auto& [hardware, machine] : results.machines)
    add_hardware(page, results, hardware,
                 results.machines.size() > 1 ? fmt::format("-machine{}", ++number) : "");
  const std::vector<std::string> failures = failure_notes(results);
  if (!failures.empty()) page.add_heading("Why runs failed");
  for (const std::string& note : failures) page.add_warning(note);
  add_runs(page, results, folder);
  return page;
}

}  // namespace tessera::experiments
