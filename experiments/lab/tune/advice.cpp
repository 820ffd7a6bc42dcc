#include <fmt/format.h>
#include <fmt/ranges.h>

#include <tessera/experiments/io/table.hpp>
#include <tessera/experiments/lab/tune/advice.hpp>
#include <tessera/runtime/options/flag_words.hpp>

namespace tessera::experiments {
namespace {

using Lines = std::vector<std::string>;

Lines labels_with(const Tuning& tuning, Standing standing) {
  Lines labels;
  for (const Candidate& candidate : tuning.candidates) {
    if (candidate.standing == standing) labels.push_back(label_of(tuning, candidate));
  }
  return labels;
}

/// The subject as it is now, or if that has won, the candidate that did worst.
const Candidate* rival_of(const Tuning& tuning) {
  const Objective& objective = *tuning.options.objective;
  const Candidate* rival = nullptr;
  const auto cost = [&](const Candidate& candidate) {
    return (objective.wants_more() ? -1 : 1) * candidate.runs().mean(objective.metric);
  };
  for (const Candidate& candidate : tuning.candidates) {
    if (candidate.standing == Standing::best || !std::isfinite(cost(candidate))) continue;
    if (&candidate == &tuning.candidates[tuning.present]) return &candidate;
    if (rival == nullptr || cost(candidate) > cost(*rival)) rival = &candidate;
  }
  return rival;
}

std::string choice_text(const Tuning& tuning, const Candidate& best) {
  const std::string label = label_of(tuning, best);
  const std::string_view phrase = tuning.options.objective->phrase;
  const Lines tied = labels_with(tuning, Standing::tied);
  const std::string runs = counted(best.fresh.trials.size(), "fresh run");
  if (!tied.empty()) {
    return fmt::format("For {}, {} cannot be told apart from {} in {}. {}.", phrase, label,
                       fmt::join(tied, " or from "), runs,
                       &best == &tuning.candidates[tuning.present]
                           ? "Nothing clearly beat what you have, so change nothing"
                           : "What you have does clearly worse than it");
  }
  if (labels_with(tuning, Standing::failed).size() + 1 == tuning.candidates.size())
    return fmt::format("Only one candidate will do, as it did in {}: {}.", runs, label);
  return fmt::format("The best for {}, confirmed in {}: {}.", phrase, runs, label);
}

std::string target_text(const Tuning& tuning, Duration target) {
  const double ms = in_milliseconds(target);
  if (const Candidate* const best = tuning.best()) {
    const std::size_t runs = best->fresh.trials.size();
    return fmt::format("It meets the target of {:g} ms in {} of {}, with a mean p99.9 of {} ms.",
                       ms, runs - tuning.misses_in(best->fresh), counted(runs, "run"),
                       mean_text(*best, "step_p999_ms"));
  }
  const Candidate& nearest = *std::ranges::min_element(
      tuning.candidates, {},
      [](const Candidate& one) { return std::fmin(one.runs().mean("step_p999_ms"), INFINITY); });
  return fmt::format(
      "No candidate meets the target of {:g} ms. The nearest has a p99.9 of {} ms: {}.", ms,
      mean_text(nearest, "step_p999_ms"), label_of(tuning, nearest));
}

/// With so many ratios to choose from, one would be clear by chance, so it must be clearly large.
std::optional<std::string> gain_in(const Objective& other, const Tuning& tuning,
                                   const Candidate& best) {
  double largest = 1.1;
  std::optional<std::string> text;
  for (const Candidate& candidate : tuning.candidates) {
    if (candidate.standing == Standing::failed || &candidate == &best) continue;
    const Repeats& own = candidate.is_finalist() ? best.fresh : best.early;
    const Ratio ratio = candidate.runs().over(own, other.metric);
    const double sure_gain = other.wants_more() ? ratio.low() : 1 / ratio.high();
    if (!(sure_gain > largest)) continue;
    largest = sure_gain;
    text = fmt::format(
        "For {} there is a clear gain, to {} times the figure, with {}. --objective {} looks into "
        "that.",
        other.phrase, ratio.text(), label_of(tuning, candidate), other.name);
  }
  return text;
}

void add_findings(const Tuning& tuning, const Candidate& best, Lines& lines) {
  const Objective& objective = *tuning.options.objective;
  if (const Candidate* const rival = rival_of(tuning)) {
    lines.push_back(fmt::format("Its {} is {}, against {} with {}.", objective.figure,
                                mean_text(best, objective.metric),
                                mean_text(*rival, objective.metric), label_of(tuning, *rival)));
  }
  // A rate decides the throughput, and without one a workload's steps have no latency to speak of.
  const bool is_back_to_back = tuning.subject.program.empty() && !is_paced(tuning.settings);
  for (const Objective& other : kObjectives) {
    if (other.name == objective.name || (other.wants_more() && is_paced(tuning.settings)) ||
        (other.is_about_latency() && is_back_to_back))
      continue;
    if (const auto gain = gain_in(other, tuning, best)) lines.push_back(*gain);
  }
  if (!best.fresh.trials.back().result.value("marked_warmup", true) &&
      !tuning.settings.contains("warmup")) {
    lines.emplace_back(
        "The program marked no warm-up and --warmup was not given, so its start is measured too.");
  }
}

}  // namespace

std::string label_of(const Tuning& tuning, const Candidate& candidate) {
  if (!tuning.options.objective->is_about_latency()) return candidate.changes.at("region-size");
  return candidate.changes.empty() ? "the present settings" : describe(candidate.changes);
}

std::string mean_text(const Candidate& candidate, std::string_view metric_name) {
  const double mean = candidate.runs().mean(metric_name);
  if (!std::isfinite(mean)) return "";
  if (metric_name.ends_with("_bytes")) return format_size(static_cast<std::size_t>(mean));
  return metric_name.ends_with("_share") ? fmt::format("{:.0f}%", 100 * mean) : rounded(mean);
}

std::vector<std::string> verdict_of(const Tuning& tuning) {
  Lines lines;
  const Candidate* const best = tuning.best();
  if (best != nullptr) lines.push_back(choice_text(tuning, *best));
  if (const auto target = tuning.options.latency_target)
    lines.push_back(target_text(tuning, *target));
  if (best != nullptr) add_findings(tuning, *best, lines);
  if (const Lines aside = labels_with(tuning, Standing::set_aside); !aside.empty()) {
    lines.push_back(
        fmt::format("Behind when time ran short, and not shown to be worse: {}. A larger --budget "
                    "gives them more runs.",
                    fmt::join(aside, "; ")));
  }
  if (tuning.chose_rate) {
    lines.push_back(
        fmt::format("The steps came at {} a second, half of what it serves back to back; --rate "
                    "sets another load.",
                    tuning.settings.at("rate")));
  }
  std::size_t starved = 0;
  for (const Candidate& one : tuning.candidates)
    starved += one.early.count_starved() + one.fresh.count_starved();
  if (starved != 0) {
    lines.push_back(fmt::format("Other processes, the hypervisor or a quota took CPU time from {}.",
                                counted(starved, "run")));
  }
  return lines;
}

std::vector<std::string> reasons_for(const Tuning& tuning) {
  constexpr std::array kPhrases{
      "Humongous objects are {} of the heap in use{}. Each takes whole regions, and is never "
      "copied.",
      "Tail waste is {}{}. It is the ends of regions that no object fills.",
      "Remembered sets take {}{}. They grow with the references between regions.",
      "A young pause has {} regions for each worker{}. With very few, Eden is sized coarsely."};
  constexpr std::array kGoodDirections{0, -1, -1, 1};
  const Candidate* const best = tuning.best();
  if (best == nullptr || tuning.options.objective->is_about_latency()) return {};
  const Candidate* const rival = rival_of(tuning);
  std::vector<std::string> reasons;
  for (std::size_t i = 0; i < kReasonMetrics.size(); ++i) {
    const std::string own = mean_text(*best, kReasonMetrics.at(i));
    if (own.empty()) continue;
    const std::string other = rival == nullptr ? "" : mean_text(*rival, kReasonMetrics.at(i));
    std::string reason = fmt::format(
        fmt::runtime(kPhrases.at(i)), own,
        other.empty() ? "" : fmt::format(", against {} with {}", other, label_of(tuning, *rival)));
    if (!other.empty() && kGoodDirections.at(i) != 0) {
      const double gain =
          kGoodDirections.at(i) * std::log(best->runs().mean(kReasonMetrics.at(i)) /
                                           rival->runs().mean(kReasonMetrics.at(i)));
      reason += gain > 0.1 ? " That speaks for it." : gain < -0.1 ? " That is a cost of it." : "";
    }
    reasons.push_back(reason);
  }
  return reasons;
}

std::string options_of(const Tuning& tuning, const Candidate& candidate) {
  std::string options = tuning.subject.base_options;
  Settings settings = tuning.settings_of(candidate);
  if (tuning.adds_pretouch) settings.erase("pretouch");
  for (const auto& [flag, value] : settings) {
    const bool is_switch = value == "on" || value == "off";
    if (is_heap_option(flag))
      options += fmt::format("{}--{}{}{}", options.empty() ? "" : " ", flag, is_switch ? '=' : ' ',
                             flag_word(value));
  }
  for (const std::string& flag : tuning.subject.flags) options += ' ' + flag_word(flag);
  return options;
}

}  // namespace tessera::experiments
