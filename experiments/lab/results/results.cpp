#include <utility>

#include <fmt/format.h>

#include <tessera/experiments/lab/results/results.hpp>

namespace tessera::experiments {
namespace {

/// A run's cost for a unit of work, whole and with the collector's visible part removed. The pauses
/// of several heaps may overlap, so only their mean is sure to be visible.
struct Cost {
  const char* name;
  const char* seconds;
  const char* visible_ms;

  std::optional<double> of(const Json& result, bool is_distilled) const {
    const std::optional<double> throughput = metric("throughput").in(result);
    if (throughput.value_or(0) <= 0) return {};
    const double visible =
        is_distilled ? metric(visible_ms).in(result).value_or(0) / 1e3 / result.value("heaps", 1.0)
                     : 0;
    const double cost = metric(seconds).in(result).value_or(0) - visible;
    if (cost <= 0) return {};
    return cost / (*throughput * metric("wall_s").in(result).value_or(1));
  }
};

// No collector is free, so the least distilled cost is above that of the program alone, and a
// run's cost over it is a lower bound on the collector's true overhead.
void add_overheads(std::vector<CellResults>& cells) {
  for (const Cost cost :
       {Cost{"wall", "wall_s", "pause_total_ms"}, Cost{"cpu", "cpu_s", "work_ms"}}) {
    std::map<std::pair<std::string, Settings>, double> least;
    const auto least_for = [&](const CellResults& cell) -> double& {
      return least.try_emplace({cell.hardware, work_in(cell.cell.settings)}, NAN).first->second;
    };
    for (const CellResults& cell : cells) {
      const Estimate distilled =
          cell.estimate([&](const Json& result) { return cost.of(result, true); });
      least_for(cell) = std::fmin(least_for(cell), distilled.mean);
    }
    for (CellResults& cell : cells) {
      for (Trial& trial : cell.trials) {
        if (const auto whole = cost.of(trial.result, false))
          trial.result["overhead"][cost.name] = *whole / least_for(cell);
      }
    }
  }
}

/// Traces differ by their workloads, and some binaries by their configurations. That is what the
/// plan asks for, and makes no second build.
void name_binaries_by_owner(JobResult& run, const Schedule& schedule) {
  if (run.binaries == unrecorded_binaries()) return;
  const Settings& planned = schedule.cell_of(run.number).planned;
  const std::string config = value_of(planned, "config");
  const bool has_own = !config.empty() && schedule.plan.configs.at(config).has_own_binary();
  for (const auto& [kind, digest] : std::exchange(run.binaries, {})) {
    const std::string owner = kind == "trace" ? value_of(planned, "workload")
                              : has_own       ? config
                                              : "";
    run.binaries[owner.empty() ? kind : fmt::format("{} of {}", kind, owner)] = digest;
  }
}

/// The name of each run's table: its hardware, and its binaries if that hardware had several
/// builds. A run that failed before it showed its binaries counts for the first build that it
/// agrees with.
std::vector<std::string> tables_of(const std::vector<JobResult>& runs) {
  std::map<std::string, std::vector<Binaries>> builds;
  std::vector<std::size_t> build_of;
  for (const JobResult& run : runs) {
    std::vector<Binaries>& known = builds[run.hardware()];
    const auto agrees = [&](const Binaries& build) { return agree(build, run.binaries); };
    build_of.push_back(
        static_cast<std::size_t>(std::ranges::find_if(known, agrees) - known.begin()));
    if (build_of.back() == known.size()) known.emplace_back();
    known[build_of.back()].insert(run.binaries.begin(), run.binaries.end());
  }
  std::vector<std::string> names;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    std::string& name = names.emplace_back(runs[i].hardware());
    const std::vector<Binaries>& known = builds.at(name);
    if (known.size() == 1) continue;
    const Binaries& build = known[build_of[i]];
    name += build == unrecorded_binaries() ? ", binaries unrecorded" : ", " + describe(build);
  }
  return names;
}

}  // namespace

Results::Results(const SweepFolder& folder) : plan{folder.schedule().plan} {
  const Schedule& schedule = folder.schedule();
  std::vector<JobResult> runs = folder.results();
  for (JobResult& run : runs) name_binaries_by_owner(run, schedule);
  const std::vector<std::string> tables = tables_of(runs);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    machines.emplace(tables[i], runs[i].machine);
    has_several_builds |= tables[i] != runs[i].hardware();
  }
  if (machines.empty()) machines["no machine yet"];
  for (const auto& [hardware, machine] : machines) {
    for (const Cell& cell : schedule.cells)
      cells.push_back(
          {.cell = cell, .hardware = hardware, .anchor = fmt::format("cell-{}", cells.size())});
  }
  for (std::size_t i = 0; i < runs.size(); ++i) {
    JobResult& run = runs[i];
    const auto machine =
        static_cast<std::size_t>(std::distance(machines.begin(), machines.find(tables[i])));
    CellResults& cell = cells.at(machine * schedule.cells.size() + schedule.jobs[run.number]);
    cell.add(std::move(run.trial), schedule.rounds[run.number]);
    cell.jobs.push_back(run.number);
  }
  add_overheads(cells);
  const CellIndex index{schedule.cells};
  for (const Settings& point : plan.points()) {
    const std::optional<std::size_t> number = index.find(point);
    if (!number) throw ConfigurationError{"the sweep has no cell for " + describe(point)};
    served_.emplace_back(point, *number);
  }
}

std::string Results::name_of(const CellResults& cell) const {
  Settings own;
  for (const std::string& flag : varied_axes()) {
    if (cell.cell.planned.contains(flag)) own[flag] = cell.cell.planned.at(flag);
  }
  return describe(own);
}

std::vector<ServedPoint> Results::points_on(const std::string& hardware) const {
  const CellResults* const first = &*std::ranges::find(cells, hardware, &CellResults::hardware);
  std::vector<ServedPoint> points;
  points.reserve(served_.size());
  for (const auto& [point, number] : served_) points.push_back({point, first + number});
  return points;
}

std::vector<const CellResults*> Results::cells_on(const std::string& hardware) const {
  std::vector<const CellResults*> found;
  std::set<const CellResults*> seen;
  for (const ServedPoint& served : points_on(hardware)) {
    if (seen.insert(served.results).second) found.push_back(served.results);
  }
  return found;
}

bool Results::has_paced_cell() const {
  return std::ranges::any_of(cells, [](const auto& one) { return is_paced(one.cell.settings); });
}

bool Results::has_unpaced_cell() const {
  return !std::ranges::all_of(cells, [](const auto& one) { return is_paced(one.cell.settings); });
}

std::vector<std::string> Results::varied_axes() const {
  std::vector<std::string> flags;
  for (const Axis& axis : plan.axes) {
    if (std::ranges::adjacent_find(axis.values, std::not_equal_to{}) != axis.values.end())
      flags.push_back(axis.flag);
  }
  return flags;
}

std::string Results::throughput_unit() const {
  for (const CellResults& cell : cells) {
    for (const Trial& trial : cell.trials) {
      if (trial.is_ok()) return trial.result.value("throughput_unit", "");
    }
  }
  return "steps/s";
}

}  // namespace tessera::experiments
