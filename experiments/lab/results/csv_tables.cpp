#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <tessera/experiments/lab/results/comparison.hpp>
#include <tessera/experiments/lab/results/csv_tables.hpp>

namespace tessera::experiments {
namespace {

/// What the two tables of a sweep have in common.
struct Columns {
  explicit Columns(const Results& results) : plan{results.plan}, unit{results.throughput_unit()} {
    for (const Axis& axis : plan.axes) flags.push_back(axis.flag);
    for (const auto& [name, config] : plan.configs) {
      for (const auto& [flag, value] : config.options) {
        if (std::ranges::count(flags, flag) == 0) flags.push_back(flag);
      }
    }
    std::set<std::string> figures;
    for (const CellResults& cell : results.cells) {
      for (const Trial& trial : cell.trials)
        std::ranges::move(figure_names_in(trial.result), std::inserter(figures, figures.end()));
    }
    for (const Metric& one : experiments::metrics()) metrics.push_back(one.name);
    metrics.insert(metrics.end(), figures.begin(), figures.end());
  }

  Row leading_headings() const {
    Row row{"hardware"};
    if (!plan.subject.program.empty()) row.emplace_back("program");
    for (const std::string& flag : flags) row.emplace_back(boost::replace_all_copy(flag, "-", "_"));
    row.insert(row.end(), {"heap_bytes", "throughput_unit"});
    return row;
  }

  Row leading_cells(const CellResults& cell) const {
    Settings asked = cell.cell.planned;
    asked.merge(plan.settings_of(asked));
    Row row{cell.hardware};
    if (!plan.subject.program.empty()) row.emplace_back(plan.subject_of(asked).command_line(asked));
    for (const std::string& flag : flags) row.emplace_back(value_of(asked, flag));
    const std::optional<double> heap = magnitude(value_of(cell.cell.settings, "heap"));
    row.insert(row.end(), {heap ? Json(std::llround(*heap)) : Json{}, unit});
    return row;
  }

  const Plan& plan;
  std::string unit;
  std::vector<std::string> flags;
  std::vector<std::string> metrics;
};

Json part_of(const Trial& trial, const char* group, const char* key) {
  const bool has_it = trial.result.contains(group) && trial.result.at(group).contains(key);
  return has_it ? trial.result.at(group).at(key) : Json{};
}

}  // namespace

Table runs_table(const Results& results) {
  const Columns columns{results};
  Row heading = columns.leading_headings();
  heading.insert(heading.end(), {"job", "status", "message"});
  heading.insert(heading.end(), columns.metrics.begin(), columns.metrics.end());
  heading.insert(heading.end(), {"round", "starved", "load", "commit", "build"});
  Table table{{heading}};
  for (const CellResults& cell : results.cells) {
    for (std::size_t i = 0; i < cell.trials.size(); ++i) {
      const Trial& trial = cell.trials[i];
      Row& row = table.rows.emplace_back(columns.leading_cells(cell));
      row.insert(row.end(), {cell.jobs[i], name_of(trial.status, kStatusNames), trial.message});
      for (const std::string& name : columns.metrics)
        row.emplace_back(metric(name).in(trial.result).value_or(NAN));
      row.insert(row.end(), {cell.rounds[i], trial.was_starved() ? "yes" : "",
                             part_of(trial, "machine", "load"), part_of(trial, "build", "commit"),
                             part_of(trial, "build", "type")});
    }
  }
  return table;
}

Table cells_table(const Results& results) {
  const Columns columns{results};
  Row heading = columns.leading_headings();
  heading.insert(heading.end(), {"good_runs", "failures", "too_few_samples"});
  for (const std::string& name : columns.metrics)
    heading.insert(heading.end(), {name, name + "_ci95"});
  heading.insert(heading.end(), {"starved_runs", "commit"});
  Table table{{heading}};
  for (const CellResults& cell : results.cells) {
    Row& row = table.rows.emplace_back(columns.leading_cells(cell));
    std::vector<std::string> thin;
    std::ranges::copy_if(columns.metrics, std::back_inserter(thin),
                         [&](const std::string& name) { return cell.is_thin(name); });
    row.insert(row.end(),
               {cell.count(Status::ok), cell.failures(), fmt::to_string(fmt::join(thin, " "))});
    for (const std::string& name : columns.metrics) {
      const Estimate estimate = cell.estimate(name);
      row.insert(row.end(), {estimate.mean, estimate.margin});
    }
    const auto good = std::ranges::find_if(cell.trials, &Trial::is_ok);
    row.insert(row.end(), {cell.count_starved(),
                           good == cell.trials.end() ? Json{} : part_of(*good, "build", "commit")});
  }
  return table;
}

Table ratios_table(const Results& results) {
  Table table{{Comparison::csv_heading()}};
  for (const auto& [hardware, machine] : results.machines)
    std::ranges::move(Comparison{results, hardware}.csv_rows(), std::back_inserter(table.rows));
  return table;
}

}  // namespace tessera::experiments
