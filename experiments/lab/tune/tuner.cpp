#include <fmt/format.h>

#include <tessera/experiments/io/progress_bar.hpp>
#include <tessera/experiments/lab/hotspot.hpp>
#include <tessera/experiments/lab/sweep/heaps.hpp>
#include <tessera/experiments/lab/tune/search_space.hpp>
#include <tessera/experiments/lab/tune/tuner.hpp>

namespace tessera::experiments {
namespace {

constexpr double kSlowestUseful = 3;  // times the first run

class Tuner {
 public:
  Tuner(Tuning& tuning, const RunTrial& run) : tuning_{tuning}, run_{run} {}

  /// Back to back, a pause delays one step of each thread, and so the longest pauses would look
  /// best. A workload with no rate gets half of what it can serve, for twice the steps that a p99.9
  /// needs.
  void pace() {
    Settings& settings = tuning_.settings;
    settings.try_emplace("warmup", "1s");
    if (!is_paced(settings)) {
      bar_.show(0, "back to back");
      Settings probe = settings;
      probe.try_emplace("duration", "1s");
      const double most = metric("throughput").in(first_run(probe, false).result).value_or(0);
      settings["rate"] =
          fmt::format("{:.0f}", std::max(std::stod(fmt::format("{:.2g}", most / 2)), 1.0));
      tuning_.chose_rate = true;
    }
    const double seconds = std::clamp(6000 / std::stod(settings.at("rate")), 2.0, 10.0);
    settings.try_emplace("duration", fmt::format("{}s", std::ceil(seconds)));
  }

  /// One run as the subject is, which warms the machine and gives the options that are in force.
  /// A program that ends by itself needs no duration that it was not asked for.
  Json survey(bool is_duration_optional) {
    bar_.show(0, "as it is");
    const auto start = Clock::now();
    const Trial trial = first_run(tuning_.settings, true);
    if (trial.is_ok()) {
      if (is_duration_optional && trial.result.at("was_stopped") == false) {
        tuning_.settings.erase("duration");
      } else {
        cost_of(trial);
      }
      tuning_.subject.time_limit_s = std::min(
          tuning_.subject.time_limit_s, kSlowestUseful * in_seconds(Clock::now() - start) + 2);
    }
    if (!tuning_.subject.program.empty()) return trial.result.at("options");
    const HeapOptions heap = tuning_.subject.run_plan(tuning_.settings).heap;
    tuning_.settings["heap"] = size_text(heap.size);  // the default would follow the candidate
    return options_json(heap);
  }

  void add_candidates(const std::vector<Settings>& all) {
    for (const Settings& changes : all) tuning_.candidates.push_back({changes});
  }

  /// Gives each candidate so far its first lap, which the race will take over. Returns the
  /// cheapest, or if none meets the target, the nearest to it. Null if none ran well.
  const Candidate* scout() {
    const Candidate* leader = nullptr;
    std::pair<bool, double> least{true, INFINITY};
    for (std::size_t i = 0; i < tuning_.candidates.size(); ++i) {
      const Lap first = lap(i, false);
      scouted_[i] = first;
      const Candidate& candidate = tuning_.candidates[i];
      const std::pair rank{!first.cost, first.cost.value_or(candidate.early.mean("step_p999_ms"))};
      if (!candidate.early.trials.back().is_ok() || !(rank < least)) continue;
      least = rank;
      leader = &candidate;
    }
    return leader;
  }

  void race() {
    double budget = in_seconds(options_.budget) - elapsed();
    for (const auto& [number, first] : scouted_) budget += first.seconds;
    Race race{tuning_.candidates.size(), tuning_.present, budget,
              [&](std::size_t i, bool is_fresh) {
                const auto first = scouted_.extract(i);
                return first ? first.mapped() : lap(i, is_fresh);
              }};
    const std::vector<Standing> standings = race.decide();
    for (std::size_t i = 0; i < standings.size(); ++i)
      tuning_.candidates[i].standing = standings[i];
    prefer_fewer_changes();
    tuning_.seconds = elapsed();
  }

  /// The largest, if the program has several heaps.
  std::string log_of(const Candidate& candidate) const {
    const auto size_of = [](const Path& log) { return file_size(log); };
    return read_text(std::ranges::max(event_logs_in(logs_of(candidate)), {}, size_of), 4_GiB);
  }

 private:
  double elapsed() const { return in_seconds(Clock::now() - start_); }
  Path logs_of(const Candidate& candidate) const {
    return folder_.path() / std::to_string(&candidate - tuning_.candidates.data());
  }

  Trial first_run(const Settings& settings, bool may_lack_memory) {
    Trial trial = run_(tuning_.subject, settings, folder_.path() / "survey");
    if (trial.status == Status::refused) throw ConfigurationError{trial.message};
    if (trial.is_ok() || (may_lack_memory && trial.status == Status::out_of_memory)) return trial;
    throw std::runtime_error{"the first run: " + trial.problem()};
  }

  /// Nothing is advised that a finalist with fewer changes ties with.
  void prefer_fewer_changes() {
    const auto best = std::ranges::find(tuning_.candidates, Standing::best, &Candidate::standing);
    if (best == tuning_.candidates.end()) return;
    Candidate* chosen = &*best;
    for (Candidate& other : tuning_.candidates) {
      if (other.standing == Standing::tied && other.is_finalist() &&
          other.changes.size() < chosen->changes.size())
        chosen = &other;
    }
    std::swap(chosen->standing, best->standing);
  }

  /// A run that misses the target is made again, since the machine may have stopped for a moment.
  Lap lap(std::size_t number, bool is_fresh) {
    Candidate& candidate = tuning_.candidates[number];
    Repeats& runs = is_fresh ? candidate.fresh : candidate.early;
    const std::size_t round = runs.rounds.empty() ? 0 : runs.rounds.back() + 1;
    const double before = elapsed();
    while (true) {
      bar_.show(
          elapsed() / in_seconds(options_.budget),
          fmt::format("{} {}", is_fresh ? "confirming" : "trying", describe(candidate.changes)));
      const std::size_t earlier_misses = tuning_.misses_in(runs);
      runs.add(run_once(candidate), round);
      Trial& trial = runs.trials.back();
      const std::optional<double> cost = trial.is_ok() ? cost_of(trial) : std::nullopt;
      if (trial.is_ok() && !cost)
        trial = {Status::refused, "it had no pause or request to measure"};
      if (tuning_.misses_in(runs) == earlier_misses) return {cost, elapsed() - before};
      if (misses_for_good(runs)) return {std::nullopt, elapsed() - before};
    }
  }

  Trial run_once(const Candidate& candidate) {
    const Settings settings = tuning_.settings_of(candidate);
    Trial trial = run_(tuning_.subject, settings, logs_of(candidate));
    // A wrong result must not pass for a poor setting.
    if (trial.status == Status::failed && tuning_.subject.program.empty())
      throw std::runtime_error{fmt::format("with {}: {}", describe(settings), trial.problem())};
    return trial;
  }

  /// A candidate may miss in one run of three. If its very first miss came with pauses that are
  /// themselves over the target, that was no accident.
  bool misses_for_good(const Repeats& runs) const {
    const std::size_t misses = tuning_.misses_in(runs);
    if (misses > 1) return 3 * misses > runs.trials.size();
    const double usual_pause = metric("pause_p50_ms").in(runs.trials.back().result).value_or(0);
    return runs.trials.size() == 1 &&
           usual_pause > in_milliseconds(options_.latency_target.value_or(Duration::max()));
  }

  /// Nothing if the run cannot be set against the others.
  std::optional<double> cost_of(const Trial& trial) {
    const Objective& objective = *options_.objective;
    const bool lacks_requests =
        objective.is_about_latency() && !metric("step_p999_ms").in(trial.result);
    const std::optional<double> value = metric(objective.metric).in(trial.result);
    if (lacks_requests && !has_measured_) {
      throw std::runtime_error{
          "there were no requests to time; a program marks each with tessera::Request"};
    }
    if (!value && !has_measured_) {
      throw std::runtime_error{fmt::format(
          "there were too few pauses to measure {}; give a longer --duration or a smaller --heap",
          objective.phrase)};
    }
    has_measured_ = true;
    constexpr double kNextToNothing = 1e-6;  // as the p99 of no pauses is
    if (lacks_requests || (objective.name == "memory" && !value)) return {};
    const double above_zero = std::max(value.value_or(0), kNextToNothing);
    return objective.wants_more() ? 1 / above_zero : above_zero;
  }

  Tuning& tuning_;
  const TuneOptions& options_ = tuning_.options;
  const RunTrial& run_;
  TemporaryFolder folder_;
  ProgressBar bar_{"tune"};
  Clock::time_point start_ = Clock::now();
  std::map<std::size_t, Lap> scouted_;
  bool has_measured_ = false;
};

void require_a_good_run(const Tuning& tuning) {
  const auto ran_well = [&](const Candidate& one) {
    return one.standing == Standing::best || tuning.misses_in(one.runs()) != 0;
  };
  if (std::ranges::any_of(tuning.candidates, ran_well)) return;
  const Candidate& present = tuning.candidates.at(tuning.present);
  throw std::runtime_error{
      fmt::format("no candidate works; as it is: {}", present.runs().trials.back().problem())};
}

}  // namespace

Tuning tune(Plan plan, const TuneOptions& options, const RunTrial& run) {
  const bool lists_twin = std::ranges::any_of(plan.values_of("collector"), is_hotspot);
  const SearchSpace space{plan, options};
  const Settings point = plan.only_point("tune");
  Tuning tuning{options, plan.subject_of(point), plan.settings_of(point)};
  Settings& settings = tuning.settings;
  if (lists_twin || runs_twin(settings))
    throw ConfigurationError{"tune is for Tessera's collectors; sweep can vary G1's region size"};
  const bool is_workload = plan.subject.program.empty();
  const bool is_about_latency = options.objective->is_about_latency();
  const bool adds_duration = !is_workload && settings.try_emplace("duration", "5s").second;
  // In a workload's short run, first touches of the heap would decide the longest pauses. They
  // delay requests too, so advice on latency keeps the option.
  if (is_workload)
    tuning.adds_pretouch = settings.try_emplace("pretouch", "on").second && !is_about_latency;
  if (settings.contains("heap")) settings["heap"] = absolute_heap(tuning.subject, settings);

  Tuner tuner{tuning, run};
  if (is_workload && is_about_latency) tuner.pace();
  const Json present = tuner.survey(adds_duration);
  tuning.present_region_size = present.at("region_size_bytes");
  if (is_about_latency) {
    tuner.add_candidates(space.latency_settings(tuning, present));
    if (const Candidate* const leader = tuner.scout()) {
      tuner.add_candidates(space.region_sizes_around(
          leader->changes, leader->early.trials.back().result.at("options")));
    }
  } else {
    tuner.add_candidates(space.region_sizes(present));
    const Settings unchanged{{"region-size", size_text(tuning.present_region_size)}};
    tuning.present = static_cast<std::size_t>(
        std::ranges::find(tuning.candidates, unchanged, &Candidate::changes) -
        tuning.candidates.begin());
  }
  tuner.race();
  require_a_good_run(tuning);
  if (const Candidate* const best = tuning.best(); best != nullptr && !options.events.empty())
    tuning.log_of_best = tuner.log_of(*best);
  return tuning;
}

}  // namespace tessera::experiments
