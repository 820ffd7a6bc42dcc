#include <fmt/format.h>
#include <fmt/ranges.h>

#include <tessera/experiments/analysis/summary_output.hpp>
#include <tessera/experiments/lab/sweep/results.hpp>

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
      return least.try_emplace({cell.hardware, work_in(cell.cell.planned)}, NAN).first->second;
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

Estimate Repeats::estimate(
    const std::function<std::optional<double>(const Json&)>& value_in) const {
  std::vector<double> values;
  for (const Trial& trial : trials) {
    if (const auto value = trial.is_ok() ? value_in(trial.result) : std::nullopt)
      values.push_back(*value);
  }
  return Estimate::of(values);
}

Estimate Repeats::estimate(std::string_view metric_name) const {
  return estimate(
      [&wanted = metric(metric_name)](const Json& result) { return wanted.in(result); });
}

bool Repeats::is_thin(std::string_view metric_name) const {
  const Metric& wanted = metric(metric_name);
  return wanted.quantile != 0 && std::isfinite(mean(metric_name)) &&
         !has_enough_samples(mean(wanted.samples().name), wanted.quantile);
}

std::string Repeats::text_of(std::string_view metric_name) const {
  const Estimate value = estimate(metric_name);
  std::string text = rounded(value.mean) + (is_thin(metric_name) ? "*" : "");
  if (!std::isfinite(value.margin)) return text;
  const std::size_t point = text.find('.');
  const std::size_t decimals =
      point == std::string::npos ? 0 : rounded(value.mean).size() - point - 1;
  return fmt::format("{} ± {:.{}f}", text, value.margin, decimals);
}

std::size_t Repeats::count(Status status) const {
  return static_cast<std::size_t>(std::ranges::count(trials, status, &Trial::status));
}

std::string Repeats::failures() const {
  std::vector<std::string> parts;
  for (std::size_t status = 1; status < kStatusNames.size(); ++status) {
    if (const std::size_t times = count(static_cast<Status>(status)); times != 0)
      parts.push_back(fmt::format("{} {}", times, kStatusNames.at(status)));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

Results::Results(const SweepFolder& folder) : plan{folder.schedule().plan} {
  const Schedule& schedule = folder.schedule();
  std::vector<JobResult> runs = folder.results();
  const std::vector<std::string> tables = tables_of(runs);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    machines.emplace(tables[i], runs[i].machine);
    has_several_builds |= tables[i] != runs[i].hardware();
  }
  if (machines.empty()) machines["no machine yet"];
  for (const auto& [hardware, machine] : machines) {
    for (const Cell& cell : schedule.cells) cells.push_back({.cell = cell, .hardware = hardware});
  }
  for (std::size_t i = 0; i < runs.size(); ++i) {
    JobResult& run = runs[i];
    const auto machine =
        static_cast<std::size_t>(std::distance(machines.begin(), machines.find(tables[i])));
    CellResults& cell = cells.at(machine * schedule.cells.size() + schedule.jobs[run.number]);
    cell.trials.push_back(std::move(run.trial));
    cell.jobs.push_back(run.number);
  }
  add_overheads(cells);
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
