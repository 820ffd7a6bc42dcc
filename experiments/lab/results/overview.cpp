#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <tessera/experiments/analysis/summary_output.hpp>
#include <tessera/experiments/lab/results/overview.hpp>
#include <tessera/experiments/lab/results/ranking.hpp>
#include <tessera/experiments/lab/results/scaling_bound.hpp>

namespace tessera::experiments {
namespace {

constexpr std::size_t kMostNotes = 10;

constexpr const char* kMeansNote =
    "Means, with 95% confidence intervals; a max is the longest in any run. An overhead is a\n"
    "lower bound: the cost of a unit of work, over the least that any cell of the same work\n"
    "had outside its pauses.";

struct Column {
  std::string heading;
  std::string metric;
  bool is_ranked = false;
  std::optional<bool> is_for_paced{};  // if it means something only with a rate, or only without
};

/// Under a rate, the time is the schedule's. The collector's cost then shows in the CPU time.
std::vector<Column> columns_for(const Results& results) {
  std::vector<Column> columns{{results.throughput_unit(), "throughput", true},
                              {"overhead", "overhead_wall", false, false},
                              {"CPU overhead", "overhead_cpu", true, true},
                              {"pauses", "pauses"},
                              {"pause p99 ms", "pause_p99_ms", true},
                              {"pause max ms", "pause_max_ms"},
                              {"steps", "steps", false, true},
                              {"step p99.9 ms", "step_p999_ms", true, true},
                              {"step max ms", "step_max_ms"}};
  if (!results.has_paced_cell())
    std::erase_if(columns, [](const Column& column) { return column.is_for_paced == true; });
  if (!results.has_unpaced_cell())
    std::erase_if(columns, [](const Column& column) { return column.is_for_paced == false; });
  return columns;
}

Json figure_cell(const CellResults& cell, const Column& column, Place place) {
  const bool paced = is_paced(cell.cell.settings);
  if (column.is_for_paced == !paced) return "";
  if (column.metric == "pauses" || column.metric == "steps")
    return cell_text(std::round(cell.mean(column.metric)));
  if (column.metric == "step_max_ms" && !(cell.mean("steps") > 0)) return "";
  if (column.metric == "throughput" && paced) place = {};
  return styled_cell(cell.text_of(column.metric) + std::string{place.mark()},
                     std::array{"", "best", "best", "tied", ""}.at(place.kind));
}

}  // namespace

Json runs_cell(const CellResults& cell) {
  if (cell.trials.empty()) return "not run";
  std::vector<std::string> parts;
  if (const std::size_t good = cell.count(Status::ok); good != 0)
    parts.push_back(std::to_string(good));
  if (const std::string failures = cell.failures(); !failures.empty()) parts.push_back(failures);
  const std::size_t starved = cell.count_starved();
  return styled_cell(fmt::format("{}{}", fmt::join(parts, " and "),
                                 starved == 0 ? "" : fmt::format(" ({} starved)", starved)),
                     "", cell.anchor);
}

Table overview_table(const Results& results, const std::string& hardware) {
  if (is_scaling(results.plan)) return scaling_table(results, hardware);
  const std::vector<std::string> varied = results.varied_axes();
  const std::vector<const CellResults*> cells = results.cells_on(hardware);
  Table table{{Row(varied.begin(), varied.end())}};
  table.rows[0].insert(table.rows[0].end(), {"heap size", "runs"});
  for (const CellResults* cell : cells) {
    Row& row = table.rows.emplace_back();
    for (const std::string& flag : varied) row.emplace_back(value_of(cell->cell.planned, flag));
    const std::string heap = value_of(cell->cell.settings, "heap");
    row.insert(row.end(), {heap.empty() ? "its own" : heap, runs_cell(*cell)});
  }
  for (const Column& column : columns_for(results)) {
    table.rows[0].emplace_back(column.heading);
    std::map<const CellResults*, Place> places;
    if (column.is_ranked) places = rank_cells(cells, column.metric);
    for (std::size_t i = 0; i < cells.size(); ++i)
      table.rows[i + 1].push_back(figure_cell(*cells[i], column, places[cells[i]]));
  }
  return table;
}

std::string overview_legend(const Results& results, const std::string& hardware) {
  const std::string table = overview_table(results, hardware).aligned();
  const auto shows = [&](const char* sign) { return table.find(sign) != std::string::npos; };
  std::string text = is_scaling(results.plan) ? scaling_legend() : kMeansNote;
  if (shows("★") || shows("☆")) text += fmt::format("\n{}", kRankingNote);
  if (shows("* ") || shows("*\n")) text += fmt::format("\n{}", kTooFewNote);
  return text;
}

std::vector<std::string> build_notes(const Results& results, const std::string& hardware) {
  std::map<std::string, std::set<std::string>> configs_by_build;
  for (const CellResults* cell : results.cells_on(hardware)) {
    for (const Trial& trial : cell->trials) {
      if (const std::string build = build_text(trial.result.value("build", Json{})); !build.empty())
        configs_by_build[build].insert(value_of(cell->cell.planned, "config"));
    }
  }
  std::vector<std::string> notes;
  for (const auto& [build, configs] : configs_by_build) {
    const bool names_them = configs_by_build.size() > 1 && !results.plan.configs.empty();
    notes.push_back(printable(names_them
                                  ? fmt::format("Build of {}: {}.", fmt::join(configs, ", "), build)
                                  : fmt::format("Build: {}.", build)));
  }
  return notes;
}

std::vector<std::string> caveats_of(const Results& results) {
  std::vector<std::string> caveats;
  if (results.has_several_builds) {
    caveats.emplace_back(
        "The runs were made with different binaries, so each build has its own table. For one "
        "whole\ntable, sweep into a new folder.");
  }
  std::size_t starved = 0;
  for (const CellResults& cell : results.cells) starved += cell.count_starved();
  if (starved != 0) {
    caveats.push_back(
        fmt::format("Other processes, the hypervisor or a quota took CPU time from {}.\n"
                    "Such runs are marked as starved, and still count.",
                    counted(starved, "run")));
  }
  std::set<std::string> governors;
  for (const auto& [hardware, machine] : results.machines) {
    if (machine.contains("governor")) governors.insert(machine.value("governor", ""));
  }
  for (const std::string& governor : governors) {
    if (governor == "performance" || governor == "unknown") continue;
    caveats.push_back(printable(fmt::format(
        "The CPUs' governor was {}, so their speed may have followed the load.", governor)));
  }
  return caveats;
}

std::vector<std::string> failure_notes(const Results& results) {
  std::vector<std::string> notes;
  std::set<std::string> seen;
  for (const CellResults& cell : results.cells) {
    const auto bad = std::ranges::find_if_not(cell.trials, &Trial::is_ok);
    if (bad == cell.trials.end() || !seen.insert(bad->message).second) continue;
    if (notes.size() == kMostNotes) {
      notes.emplace_back("The other failures are in runs.csv.");
      break;
    }
    const std::string name = results.name_of(cell);
    notes.push_back(
        printable(fmt::format("{}{}{}", name, name.empty() ? "" : ": ", bad->problem())));
  }
  return notes;
}

// With a warm-up or a duration, the clock decides the checksum.
std::vector<std::string> disagreements_in(const Results& results) {
  std::map<Settings, std::map<std::string, std::size_t>> jobs_by_checksum;
  for (const CellResults& cell : results.cells) {
    RunPlan timing;
    apply_settings(work_in(cell.cell.settings), timing);
    for (std::size_t i = 0; i < cell.trials.size() && !timing.is_timed(); ++i) {
      const Trial& trial = cell.trials[i];
      if (!trial.is_ok() || !trial.result.contains("checksum")) continue;
      jobs_by_checksum[work_in(cell.cell.settings)].emplace(trial.result.at("checksum"),
                                                            cell.jobs[i]);
    }
  }
  std::vector<std::string> notes;
  for (const auto& [work, jobs] : jobs_by_checksum) {
    if (jobs.size() == 1 || notes.size() == kMostNotes) continue;
    notes.push_back(
        printable(fmt::format("WRONG: jobs {} and {} did the same work ({}), and their {} differ.",
                              jobs.begin()->second, jobs.rbegin()->second, describe(work),
                              results.plan.subject.checks_output ? "outputs" : "checksums")));
  }
  return notes;
}

std::string title_of(const Results& results) {
  Settings common;
  for (const Axis& axis : results.plan.axes) common[axis.flag] = axis.values.front();
  for (const std::string& flag : results.varied_axes()) common.erase(flag);
  std::string title = results.plan.subject.command_line(common);
  if (auto workload = common.extract("workload"); workload && title.empty())
    title = workload.mapped();
  if (title.empty()) title = counted(results.plan.values_of("workload").size(), "workload");
  return printable(common.empty() ? title : title + ", " + describe(common));
}

}  // namespace tessera::experiments
