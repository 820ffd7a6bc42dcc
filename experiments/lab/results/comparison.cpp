#include <fmt/format.h>
#include <fmt/ranges.h>

#include <tessera/experiments/lab/results/comparison.hpp>

namespace tessera::experiments {
namespace {

constexpr const char* kGeometricMean = "geometric mean";

/// Under a rate the time is the schedule's, and says nothing. With none, a workload's percentiles
/// favour long pauses, each of which delays only one step of a thread.
std::vector<std::string> metrics_to_compare(const Results& results) {
  if (!results.plan.compared.empty()) return results.plan.compared;
  const bool is_back_to_back = results.plan.subject.program.empty() && results.has_unpaced_cell();
  std::vector<std::string> names{"time_per_step_us", "cpu_per_step_us", "pause_p99_ms",
                                 is_back_to_back ? "step_max_ms" : "step_p999_ms",
                                 "peak_rss_bytes"};
  if (!results.has_unpaced_cell()) names.erase(names.begin());
  std::erase_if(names, [&](const std::string& name) {
    return std::ranges::none_of(results.cells,
                                [&](const CellResults& cell) { return cell.mean(name) > 0; });
  });
  return names;
}

std::string heading_of(const std::string& metric_name) {
  static const std::map<std::string, std::string> headings{
      {"time_per_step_us", "time"},      {"cpu_per_step_us", "CPU time"},
      {"pause_p99_ms", "p99 pause"},     {"pause_max_ms", "longest pause"},
      {"pause_total_ms", "time paused"}, {"step_p99_ms", "p99 step"},
      {"step_p999_ms", "p99.9 step"},    {"step_max_ms", "longest step"},
      {"peak_rss_bytes", "peak RSS"}};
  return headings.contains(metric_name) ? headings.at(metric_name) : metric_name;
}

std::string_view finding_of(const Ratio& ratio) {
  if (!ratio.has_interval()) return "unknown";
  return !ratio.is_clear() ? "noise" : ratio.value() < 1 ? "lower" : "higher";
}

}  // namespace

Comparison::Comparison(const Results& results, const std::string& hardware)
    : hardware_{hardware}, metrics_{metrics_to_compare(results)} {
  if (!results.plan.baseline || metrics_.empty()) return;
  const auto& [axis, base_value] = *results.plan.baseline;
  baseline_ = describe({{axis, base_value}});
  const std::vector<ServedPoint> points = results.points_on(hardware);
  std::map<Settings, const CellResults*> cell_at;
  for (const ServedPoint& served : points) cell_at[served.point] = served.results;
  const std::vector<std::string> varied = results.varied_axes();
  const std::vector<std::string> of_workload = results.plan.tied_to("workload");
  std::map<Settings, std::size_t> places;
  std::set<std::pair<const CellResults*, const CellResults*>> seen;
  for (const auto& [point, cell] : points) {
    Settings of_base = point;
    of_base[axis] = base_value;
    const CellResults* const base = cell_at.at(of_base);
    if (cell == base || !seen.emplace(cell, base).second) continue;
    Settings contender;
    Settings workload;
    if (point.contains("workload")) workload["workload"] = point.at("workload");
    for (const std::string& flag : varied) {
      if (cell->cell.planned.contains(flag) || base->cell.planned.contains(flag))
        (std::ranges::count(of_workload, flag) != 0 ? workload : contender)[flag] = point.at(flag);
    }
    const auto [place, is_new] = places.emplace(contender, contenders_.size());
    if (is_new) contenders_.push_back({describe(contender)});
    contenders_[place->second].lines.push_back(line_for(describe(workload), *cell, *base));
  }
  for (Contender& contender : contenders_) {
    if (contender.lines.size() > 1) contender.lines.push_back(geometric_mean_of(contender.lines));
  }
}

Comparison::Line Comparison::line_for(std::string workload, const CellResults& cell,
                                      const CellResults& base) const {
  Line line{.workload = std::move(workload), .failures = cell.failures(), .cell = &cell};
  for (const std::string& name : metrics_) {
    line.ratios.push_back(cell.over(base, name));
    if (line.ratios.back().is_known()) line.was_interleaved = cell.was_interleaved_with(base);
  }
  if (const std::string theirs = base.failures(); !theirs.empty())
    line.failures += fmt::format("{}the baseline: {}", line.failures.empty() ? "" : "; ", theirs);
  return line;
}

Comparison::Line Comparison::geometric_mean_of(const std::vector<Line>& lines) const {
  Line mean{.workload = kGeometricMean,
            .was_interleaved = std::ranges::all_of(lines, &Line::was_interleaved)};
  for (std::size_t i = 0; i < metrics_.size(); ++i) {
    std::vector<Ratio> known;
    for (const Line& line : lines) {
      if (line.ratios[i].is_known()) known.push_back(line.ratios[i]);
    }
    mean.ratios.push_back(Ratio::geometric_mean(known));
    mean.workloads.push_back(known.size());
  }
  return mean;
}

std::string Comparison::title() const { return printable("Ratios to " + baseline_); }

Table Comparison::table() const {
  Table table{{{"", "workload"}}};
  for (const std::string& name : metrics_) table.rows[0].emplace_back(heading_of(name));
  for (const Contender& contender : contenders_) {
    for (const Line& line : contender.lines) {
      const std::string label = line.workload + (line.was_interleaved ? "" : " †");
      Row& row = table.rows.emplace_back(Row{&line == contender.lines.data() ? contender.name : "",
                                             line.cell != nullptr
                                                 ? styled_cell(label, "", line.cell->anchor)
                                                 : styled_cell(label, "total")});
      for (std::size_t i = 0; i < metrics_.size(); ++i) {
        const Ratio& ratio = line.ratios[i];
        std::string text = (finding_of(ratio) == "noise" ? "≈ " : "") + ratio.text();
        if (line.cell == nullptr && ratio.is_known() &&
            line.workloads[i] + 1 < contender.lines.size())
          text += fmt::format(" of {}", line.workloads[i]);
        row.push_back(styled_cell(text, finding_of(ratio)));
      }
      if (line.failures.empty()) continue;
      row.emplace_back(line.failures);
      table.rows[0].resize(row.size(), "left out");
    }
  }
  for (Row& row : table.rows) row.resize(table.rows[0].size());
  return table;
}

std::vector<std::string> Comparison::verdicts() const {
  std::vector<std::string> sentences;
  for (const Contender& contender : contenders_) {
    std::map<std::string_view, std::vector<std::string>> by_finding;
    const Line& line = contender.lines.back();
    for (std::size_t i = 0; i < metrics_.size(); ++i) {
      if (!line.ratios[i].is_known()) continue;
      by_finding[finding_of(line.ratios[i])].push_back(
          fmt::format("{} ({})", heading_of(metrics_[i]), rounded(line.ratios[i].value())));
    }
    std::vector<std::string> clauses;
    for (const auto& [finding, words] : {std::pair{"lower", "clearly lower in"},
                                         {"higher", "clearly higher in"},
                                         {"noise", "within the noise in"},
                                         {"unknown", "with no interval in"}}) {
      if (by_finding.contains(finding))
        clauses.push_back(fmt::format("{} {}", words, fmt::join(by_finding.at(finding), ", ")));
    }
    if (clauses.empty()) clauses.emplace_back("no runs to compare");
    sentences.push_back(printable(fmt::format(
        "{}{}: {}.", contender.name, line.was_interleaved ? "" : " †", fmt::join(clauses, "; "))));
  }
  return sentences;
}

std::string Comparison::legend() const {
  std::string text =
      "Each ratio has its 95% confidence interval. With ≈ that takes in 1, so the difference\n"
      "may be noise. A single run, or a maximum, gives no interval.";
  const auto was_interleaved = [](const Contender& one) {
    return one.lines.back().was_interleaved;
  };
  if (!std::ranges::all_of(contenders_, was_interleaved)) {
    text +=
        "\n† It was run at another time than the baseline, so the machine's drift is in the\n"
        "ratio and not in its interval. More runs, added for all, are made side by side.";
  }
  return text;
}

Row Comparison::csv_heading() {
  return {"hardware", "contender", "baseline", "workload",  "metric",     "ratio",
          "low",      "high",      "finding",  "workloads", "interleaved"};
}

std::vector<Row> Comparison::csv_rows() const {
  std::vector<Row> rows;
  for (const Contender& contender : contenders_) {
    for (const Line& line : contender.lines) {
      for (std::size_t i = 0; i < metrics_.size(); ++i) {
        const Ratio& ratio = line.ratios[i];
        rows.push_back({hardware_, contender.name, baseline_, line.workload, metrics_[i],
                        ratio.value(), ratio.low(), ratio.high(), finding_of(ratio),
                        line.cell == nullptr ? line.workloads[i] : 1,
                        line.was_interleaved ? "yes" : "no"});
      }
    }
  }
  return rows;
}

}  // namespace tessera::experiments
