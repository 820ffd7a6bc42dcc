#include <fmt/format.h>
#include <fmt/ranges.h>

#include <tessera/experiments/analysis/distribution.hpp>
#include <tessera/experiments/io/table.hpp>
#include <tessera/experiments/lab/tune/advice.hpp>
#include <tessera/experiments/lab/tune/tuning_output.hpp>

namespace tessera::experiments {
namespace {

constexpr std::array<std::string_view, 5> kStandingNames{"best", "tied", "set aside", "worse",
                                                         "failed"};

bool has_missed(const Candidate& candidate) {
  return candidate.standing == Standing::failed && candidate.runs().trials.back().is_ok();
}

std::string_view standing_of(const Candidate& candidate) {
  return has_missed(candidate) ? "misses" : name_of(candidate.standing, kStandingNames);
}

std::string throughput_unit_of(const Tuning& tuning) {
  for (const Candidate& candidate : tuning.candidates) {
    const Trial& trial = candidate.early.trials.front();
    if (trial.is_ok()) return trial.result.value("throughput_unit", "");
  }
  return "";
}

Table candidates_table(const Tuning& tuning) {
  const bool is_about_latency = tuning.options.objective->is_about_latency();
  Table table{
      {is_about_latency
           ? Row{"changes", "", "runs", "p99.9 ms", "CPU µs a step", "pause p99 ms", "memory"}
           : Row{"regions", "", "runs", throughput_unit_of(tuning), "pauses", "pause p99 ms",
                 "memory", "humongous", "tail waste", "remembered", "per worker"}}};
  for (const Candidate& candidate : tuning.candidates) {
    const Repeats& runs = candidate.runs();
    const bool is_present = &candidate == &tuning.candidates[tuning.present];
    table.rows.push_back(
        {(candidate.changes.empty() ? "none" : label_of(tuning, candidate)) +
             (is_present ? " (now)" : ""),
         runs.trials.back().is_ok() ? standing_of(candidate)
                                    : name_of(runs.trials.back().status, kStatusNames),
         fmt::format("{} {}", runs.trials.size(), candidate.is_finalist() ? "fresh" : "early"),
         runs.text_of(is_about_latency ? "step_p999_ms" : "throughput"),
         is_about_latency ? runs.text_of("cpu_per_step_us")
                          : cell_text(std::round(runs.mean("pauses"))),
         runs.text_of("pause_p99_ms"), mean_text(candidate, "footprint_bytes")});
    if (is_about_latency) continue;
    for (const char* reason : kReasonMetrics)
      table.rows.back().emplace_back(mean_text(candidate, reason));
  }
  return table;
}

/// Null if it did not choose one, and never got as far as to show its own.
Json region_size_of(const Candidate& candidate) {
  std::optional<double> size = magnitude(value_of(candidate.changes, "region-size"));
  if (!size)
    size = Metric{"", "options", "region_size_bytes"}.in(candidate.early.trials.front().result);
  return size ? Json(std::llround(*size)) : Json{};
}

Json candidate_json(const Candidate& candidate) {
  const Repeats& runs = candidate.runs();
  Json json{{"changes", candidate.changes},
            {"region_size_bytes", region_size_of(candidate)},
            {"standing", standing_of(candidate)},
            {"runs", runs.trials.size()},
            {"is_finalist", candidate.is_finalist()},
            {"failure", runs.trials.back().is_ok() ? "" : runs.trials.back().problem()},
            {"too_few_pauses", runs.is_thin("pause_p99_ms")}};
  const auto add = [&](const char* name) {
    const Estimate estimate = runs.estimate(name);
    json[name] = {{"mean", estimate.mean}, {"ci95", estimate.margin}};
  };
  std::ranges::for_each(std::array{"throughput", "pauses", "pause_p99_ms", "footprint_bytes",
                                   "step_p999_ms", "cpu_per_step_us"},
                        add);
  std::ranges::for_each(kReasonMetrics, add);
  return json;
}

}  // namespace

std::string tuning_text(const Tuning& tuning) {
  std::string text = candidates_table(tuning).aligned() +
                     "\nMeans, with 95% confidence intervals. Early runs chose the finalists and "
                     "fresh ones ranked\n"
                     "them, at different times, so compare like with like.\n";
  if (text.find('*') != std::string::npos) text += fmt::format("{}\n", kTooFewNote);
  text += fmt::format("\n{}\n", fmt::join(verdict_of(tuning), "\n"));
  for (const std::string& reason : reasons_for(tuning)) text += fmt::format("- {}\n", reason);
  const Candidate* const best = tuning.best();
  if (best == nullptr) return text;
  const std::string options = options_of(tuning, *best);
  return fmt::format(
      "{}\n{}  {}\n", text, best == &tuning.candidates[tuning.present] ? "Keep:" : "Use:",
      tuning.subject.program.empty() ? options
                                     : fmt::format("TESSERA_OPTIONS={} {}", shell_word(options),
                                                   tuning.subject.command_line(tuning.settings)));
}

Json tuning_json(const Tuning& tuning) {
  Json candidates = Json::array();
  for (const Candidate& candidate : tuning.candidates)
    candidates.push_back(candidate_json(candidate));
  const Candidate* const best = tuning.best();
  const std::optional<Duration> target = tuning.options.latency_target;
  return {{"format", "tessera-tune"},
          {"format_version", 1},
          {"region_size_bytes", best != nullptr ? region_size_of(*best) : Json{}},
          {"objective", tuning.options.objective->name},
          {"latency_target_ms", target ? Json(in_milliseconds(*target)) : Json{}},
          {"is_distinct", best != nullptr && std::ranges::count(tuning.candidates, Standing::tied,
                                                                &Candidate::standing) == 0},
          {"verdict", verdict_of(tuning)},
          {"reasons", reasons_for(tuning)},
          {"options", best != nullptr ? Json(options_of(tuning, *best)) : Json{}},
          {"present_region_size_bytes", tuning.present_region_size},
          {"throughput_unit", throughput_unit_of(tuning)},
          {"candidates", candidates},
          {"settings", tuning.settings},
          {"seconds", tuning.seconds},
          {"machine", machine_json(Machine::describe())},
          {"build", build_json()}};
}

}  // namespace tessera::experiments
