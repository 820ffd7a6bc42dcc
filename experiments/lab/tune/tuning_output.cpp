#include <fmt/format.h>
#include <fmt/ranges.h>

#include <tessera/experiments/analysis/distribution.hpp>
#include <tessera/experiments/io/table.hpp>
#include <tessera/experiments/lab/tune/tuning_output.hpp>
#include <tessera/runtime/options/flag_words.hpp>

namespace tessera::experiments {
namespace {

constexpr std::array<std::string_view, 5> kStandingNames{"best", "tied", "set aside", "worse",
                                                         "failed"};
constexpr std::array kReasonMetrics{"humongous_share", "tail_waste_bytes", "remembered_bytes",
                                    "regions_per_worker"};

std::vector<std::string> sizes_with(const Tuning& tuning, Standing standing) {
  std::vector<std::string> sizes;
  for (const Candidate& candidate : tuning.candidates) {
    if (candidate.standing == standing) sizes.push_back(size_text(candidate.region_size));
  }
  return sizes;
}

std::string mean_text(const Candidate& candidate, std::string_view metric_name) {
  const double mean = candidate.mean(metric_name);
  if (!std::isfinite(mean)) return "";
  if (metric_name.ends_with("_bytes")) return format_size(static_cast<std::size_t>(mean));
  return metric_name.ends_with("_share") ? fmt::format("{:.0f}%", 100 * mean) : rounded(mean);
}

/// The size that the subject has now, or if that has won, the one that did worst.
const Candidate* rival_of(const Tuning& tuning) {
  const Candidate* rival = nullptr;
  const auto cost = [&](const Candidate& candidate) {
    return (tuning.objective->name == "throughput" ? -1 : 1) *
           candidate.mean(tuning.objective->metric);
  };
  for (const Candidate& candidate : tuning.candidates) {
    if (candidate.standing == Standing::best || !std::isfinite(cost(candidate))) continue;
    if (candidate.region_size == tuning.present_size) return &candidate;
    if (rival == nullptr || cost(candidate) > cost(*rival)) rival = &candidate;
  }
  return rival;
}

std::vector<std::string> reasons_for(const Tuning& tuning) {
  constexpr std::array kPhrases{
      "Humongous objects are {} of the heap in use{}. Each takes whole regions, and is never "
      "copied.",
      "Tail waste is {}{}. It is the ends of regions that no object fills.",
      "Remembered sets take {}{}. They grow with the references between regions.",
      "A young pause has {} regions for each worker{}. With very few, Eden is sized coarsely."};
  constexpr std::array kGoodDirections{0, -1, -1, 1};
  const Candidate* const rival = rival_of(tuning);
  std::vector<std::string> reasons;
  for (std::size_t i = 0; i < kReasonMetrics.size(); ++i) {
    const std::string own = mean_text(tuning.best(), kReasonMetrics.at(i));
    if (own.empty()) continue;
    const std::string other = rival == nullptr ? "" : mean_text(*rival, kReasonMetrics.at(i));
    std::string reason = fmt::format(
        fmt::runtime(kPhrases.at(i)), own,
        other.empty() ? ""
                      : fmt::format(", against {} with {}", other, size_text(rival->region_size)));
    if (!other.empty() && kGoodDirections.at(i) != 0) {
      const double gain =
          kGoodDirections.at(i) *
          std::log(tuning.best().mean(kReasonMetrics.at(i)) / rival->mean(kReasonMetrics.at(i)));
      reason += gain > 0.1 ? " That speaks for it." : gain < -0.1 ? " That is a cost of it." : "";
    }
    reasons.push_back(reason);
  }
  return reasons;
}

std::vector<std::string> verdict_of(const Tuning& tuning) {
  const Candidate& best = tuning.best();
  const std::string size = size_text(best.region_size);
  const std::vector<std::string> tied = sizes_with(tuning, Standing::tied);
  const std::string runs = counted(best.trials.size(), "fresh run");
  std::vector<std::string> lines;
  if (!tied.empty()) {
    lines.push_back(fmt::format("For {}, {} cannot be told apart from {}. {} in {}.",
                                tuning.objective->phrase, size, fmt::join(tied, ", "),
                                best.region_size == tuning.present_size
                                    ? "It is the present size, and none clearly beat it"
                                    : "It came first",
                                runs));
  } else if (sizes_with(tuning, Standing::failed).size() + 1 == tuning.candidates.size()) {
    lines.push_back(
        fmt::format("{} is the only candidate that works, as it did in {}.", size, runs));
  } else {
    lines.push_back(fmt::format("{} is the best for {}, confirmed in {}.", size,
                                tuning.objective->phrase, runs));
  }
  if (const Candidate* const rival = rival_of(tuning)) {
    const std::string_view name = tuning.objective->metric;
    lines.push_back(fmt::format("Its {} is {}, against {} with {}.", name, mean_text(best, name),
                                mean_text(*rival, name), size_text(rival->region_size)));
  }
  if (const auto aside = sizes_with(tuning, Standing::set_aside); !aside.empty()) {
    lines.push_back(
        fmt::format("Behind when time ran short, and not shown to be worse: {}. A larger --budget "
                    "gives them more runs.",
                    fmt::join(aside, ", ")));
  }
  const Json& result = best.trials.back().result;
  if (!result.value("marked_warmup", true) && !tuning.settings.contains("warmup"))
    lines.emplace_back(
        "The program marked no warm-up and --warmup was not given, so its start is measured too.");
  return lines;
}

std::string options_of(const Tuning& tuning) {
  std::string options = tuning.subject.base_options;
  Settings settings = tuning.settings;
  settings["region-size"] = size_text(tuning.best().region_size);
  if (tuning.adds_pretouch) settings.erase("pretouch");
  for (const auto& [flag, value] : settings) {
    const bool is_switch = value == "on" || value == "off";
    if (is_heap_option(flag))
      options += fmt::format("{}--{}{}{}", options.empty() ? "" : " ", flag, is_switch ? '=' : ' ',
                             flag_word(value));
  }
  return options;
}

Table candidates_table(const Tuning& tuning) {
  const std::string unit = tuning.best().trials.back().result.value("throughput_unit", "");
  Table table{{{"regions", "", "runs", unit, "pauses", "pause p99 ms", "memory", "humongous",
                "tail waste", "remembered", "per worker"}}};
  for (const Candidate& candidate : tuning.candidates) {
    Row& row = table.rows.emplace_back(Row{
        size_text(candidate.region_size) +
            (candidate.region_size == tuning.present_size ? " (now)" : ""),
        candidate.standing == Standing::failed
            ? name_of(candidate.trials.back().status, kStatusNames)
            : name_of(candidate.standing, kStandingNames),
        fmt::format("{} {}", candidate.trials.size(), candidate.is_finalist ? "fresh" : "early"),
        candidate.text_of("throughput"), cell_text(std::round(candidate.mean("pauses"))),
        candidate.text_of("pause_p99_ms"), mean_text(candidate, "footprint_bytes")});
    for (const char* reason : kReasonMetrics) row.emplace_back(mean_text(candidate, reason));
  }
  return table;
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
  const std::string options = options_of(tuning);
  return fmt::format("{}\nUse:  {}\n", text,
                     tuning.subject.program.empty()
                         ? options
                         : fmt::format("TESSERA_OPTIONS={} {}", shell_word(options),
                                       tuning.subject.command_line()));
}

Json tuning_json(const Tuning& tuning) {
  Json candidates = Json::array();
  for (const Candidate& candidate : tuning.candidates) {
    Json json{{"region_size_bytes", candidate.region_size},
              {"standing", name_of(candidate.standing, kStandingNames)},
              {"runs", candidate.trials.size()},
              {"is_finalist", candidate.is_finalist},
              {"failure", candidate.trials.back().is_ok() ? "" : candidate.trials.back().problem()},
              {"too_few_pauses", candidate.is_thin("pause_p99_ms")}};
    const auto add = [&](const char* name) {
      const Estimate estimate = candidate.estimate(name);
      json[name] = {{"mean", estimate.mean}, {"ci95", estimate.margin}};
    };
    std::ranges::for_each(std::array{"throughput", "pauses", "pause_p99_ms", "footprint_bytes"},
                          add);
    std::ranges::for_each(kReasonMetrics, add);
    candidates.push_back(json);
  }
  return {{"format", "tessera-tune"},
          {"format_version", 1},
          {"region_size_bytes", tuning.best().region_size},
          {"objective", tuning.objective->name},
          {"is_distinct", sizes_with(tuning, Standing::tied).empty()},
          {"verdict", verdict_of(tuning)},
          {"reasons", reasons_for(tuning)},
          {"options", options_of(tuning)},
          {"present_region_size_bytes", tuning.present_size},
          {"throughput_unit", tuning.best().trials.back().result.value("throughput_unit", "")},
          {"candidates", candidates},
          {"settings", tuning.settings},
          {"seconds", tuning.seconds},
          {"machine", machine_json(Machine::describe())}};
}

}  // namespace tessera::experiments
