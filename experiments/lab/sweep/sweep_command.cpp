#include <fmt/format.h>

#include <tessera/experiments/analysis/distribution.hpp>
#include <tessera/experiments/io/progress_bar.hpp>
#include <tessera/experiments/lab/sweep/result_tables.hpp>
#include <tessera/experiments/lab/sweep/scaling.hpp>
#include <tessera/experiments/lab/sweep/sweep_command.hpp>

namespace tessera::experiments {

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

  const bool is_scaling = !results.plan.values_of("data").empty();
  std::string text = title_of(results) + '\n';
  for (const auto& [hardware, machine] : results.machines) {
    text += fmt::format("\nOn {}:\n{}", printable(hardware),
                        (is_scaling ? scaling_table : overview_table)(results, hardware).aligned());
  }
  text += fmt::format("\n{}\n", is_scaling ? kBoundNote : kOverviewNote);
  if (results.has_several_builds) text += fmt::format("{}\n", kBuildsNote);
  if (text.find("* ") != std::string::npos || text.find("*\n") != std::string::npos)
    text += fmt::format("{}\n", kTooFewNote);
  for (const std::string& note : failure_notes(results)) text += note + '\n';
  print(text);

  const auto has = [&](Status status) {
    return std::ranges::any_of(results.cells,
                               [&](const CellResults& cell) { return cell.count(status) != 0; });
  };
  return has(Status::ok) && !has(Status::failed) ? kSuccess : kFailedCheck;
}

}  // namespace tessera::experiments
