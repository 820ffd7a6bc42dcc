#include <fmt/format.h>

#include <tessera/experiments/analysis/summary_output.hpp>
#include <tessera/experiments/io/progress_bar.hpp>
#include <tessera/experiments/lab/results/comparison.hpp>
#include <tessera/experiments/lab/results/csv_tables.hpp>
#include <tessera/experiments/lab/results/overview.hpp>
#include <tessera/experiments/lab/sweep/sweep_command.hpp>

namespace tessera::experiments {
namespace {

std::string lines_of(const std::vector<std::string>& notes) {
  std::string text;
  for (const std::string& note : notes) text += note + '\n';
  return text;
}

std::string text_for(const Results& results, const std::string& hardware) {
  const std::string where =
      results.has_several_builds ? hardware : machine_text(results.machines.at(hardware));
  std::string text = fmt::format(
      "\nOn {}:\n{}\n{}\n{}", printable(where), overview_table(results, hardware).aligned(),
      overview_legend(results, hardware), lines_of(build_notes(results, hardware)));
  if (const Comparison comparison{results, hardware}; !comparison.is_empty()) {
    text += fmt::format("\n{}:\n{}\n{}\n\n{}", comparison.title(), comparison.table().aligned(),
                        comparison.legend(), lines_of(comparison.verdicts()));
  }
  return text;
}

}  // namespace

ExitStatus run_sweep(const SweepFolder& folder) {
  std::vector<bool> is_done(folder.schedule().jobs.size());
  for (const JobResult& result : folder.results()) is_done[result.number] = true;
  const auto all = static_cast<double>(is_done.size());
  const auto earlier = static_cast<double>(std::ranges::count(is_done, true));
  if (earlier != 0) warn(fmt::format("{} of {} runs are done already", earlier, all));

  std::optional<ProgressBar> bar{"sweep"};
  const auto start = Clock::now();
  double done = 0;
  for (std::size_t job = 0; job < is_done.size(); ++job) {
    if (is_done[job]) continue;
    const double minutes = in_seconds(Clock::now() - start) / 60 / done * (all - earlier - done);
    bar->show((earlier + done) / all,
              fmt::format("run {} of {}{}", earlier + done + 1, all,
                          done == 0 ? "" : fmt::format(", about {} min left", std::ceil(minutes))));
    folder.add(JobResult::of(folder.job(job), folder.logs_of(job)));
    ++done;
  }
  bar.reset();
  return conclude(folder);
}

ExitStatus conclude(const SweepFolder& folder) {
  const Results results{folder};
  write_text(folder.path() / "runs.csv", runs_table(results).csv());
  write_text(folder.path() / "cells.csv", cells_table(results).csv());
  if (results.plan.baseline) write_text(folder.path() / "ratios.csv", ratios_table(results).csv());

  std::string text = title_of(results) + '\n';
  for (const auto& [hardware, machine] : results.machines) text += text_for(results, hardware);
  const std::vector<std::string> disagreements = disagreements_in(results);
  for (const auto& notes : {caveats_of(results), failure_notes(results), disagreements})
    text += lines_of(notes);
  print(text);

  const auto has = [&](Status status) {
    return std::ranges::any_of(results.cells,
                               [&](const CellResults& cell) { return cell.count(status) != 0; });
  };
  return has(Status::ok) && !has(Status::failed) && disagreements.empty() ? kSuccess : kFailedCheck;
}

}  // namespace tessera::experiments
