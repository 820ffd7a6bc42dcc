#include <set>

#include <fmt/format.h>

#include <tessera/experiments/io/progress_bar.hpp>
#include <tessera/experiments/lab/hotspot.hpp>
#include <tessera/experiments/lab/tune/tuner.hpp>

namespace tessera::experiments {
namespace {

constexpr std::array<Objective, 3> kObjectives{{{"p99", "pause_p99_ms", "the p99 pause"},
                                                {"throughput", "throughput", "throughput"},
                                                {"memory", "footprint_bytes", "memory"}}};

constexpr std::size_t kFewestRegions = 16;
constexpr double kSlowestUseful = 3;  // times the first run

/// The limit of a heap that grows says nothing about the regions that suit it.
std::size_t usual_heap(const Trial& trial) {
  const std::size_t limit = trial.result.at("options").at("heap_bytes");
  const std::size_t initial = trial.result.at("options").value("initial_heap_bytes", 0UL);
  return initial == 0 ? limit : std::min(limit, 8 * initial);
}

class Tuner {
 public:
  Tuner(Tuning& tuning, const TuneOptions& options) : tuning_{tuning}, options_{options} {}

  /// One run as the subject is, which tells its heap and its region size, and warms the machine.
  /// A program that ends by itself needs no duration that it was not asked for.
  std::size_t survey(bool is_duration_optional) {
    bar_.show(0, "as it is");
    const auto start = Clock::now();
    const Trial trial = run_trial(tuning_.subject, tuning_.settings, folder_.path() / "survey");
    if (trial.status == Status::refused) throw ConfigurationError{trial.message};
    if (!trial.is_ok() && trial.status != Status::out_of_memory)
      throw std::runtime_error{"the first run: " + trial.problem()};
    if (trial.is_ok()) {
      if (is_duration_optional && trial.result.at("was_stopped") == false) {
        tuning_.settings.erase("duration");
      } else {
        cost_of(trial);
      }
      tuning_.subject.time_limit_s = std::min(
          tuning_.subject.time_limit_s, kSlowestUseful * in_seconds(Clock::now() - start) + 2);
    }
    if (!tuning_.subject.program.empty()) {
      tuning_.present_size = trial.result.at("options").at("region_size_bytes");
      return usual_heap(trial);
    }
    const HeapOptions heap = tuning_.subject.run_plan(tuning_.settings).heap;
    tuning_.present_size = heap.region_size;
    tuning_.settings["heap"] = size_text(heap.size);  // the default would follow the region size
    return heap.size;
  }

  void race() {
    const auto present =
        std::ranges::find(tuning_.candidates, tuning_.present_size, &Candidate::region_size);
    Race race{tuning_.candidates.size(),
              static_cast<std::size_t>(present - tuning_.candidates.begin()),
              in_seconds(options_.budget) - elapsed(),
              [&](std::size_t i, bool is_fresh) { return lap(tuning_.candidates[i], is_fresh); }};
    const std::vector<Standing> standings = race.decide();
    for (std::size_t i = 0; i < standings.size(); ++i)
      tuning_.candidates[i].standing = standings[i];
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
    return folder_.path() / size_text(candidate.region_size);
  }

  Lap lap(Candidate& candidate, bool is_fresh) {
    Settings settings = tuning_.settings;
    settings["region-size"] = size_text(candidate.region_size);
    const double before = elapsed();
    bar_.show(before / in_seconds(options_.budget),
              fmt::format("{} {}", is_fresh ? "confirming" : "trying", settings["region-size"]));
    if (is_fresh && !std::exchange(candidate.is_finalist, true)) candidate.trials.clear();
    Trial& trial =
        candidate.trials.emplace_back(run_trial(tuning_.subject, settings, logs_of(candidate)));
    // A wrong result must not pass for a poor region size.
    if (trial.status == Status::failed && tuning_.subject.program.empty())
      throw std::runtime_error{fmt::format("with {}: {}", describe(settings), trial.problem())};
    const std::optional<double> cost = trial.is_ok() ? cost_of(trial) : std::nullopt;
    if (trial.is_ok() && !cost) trial = {Status::refused, "it had no pause to measure memory in"};
    return {cost, elapsed() - before};
  }

  /// Nothing if the run cannot be set against the others.
  std::optional<double> cost_of(const Trial& trial) {
    const Objective& objective = *options_.objective;
    const std::optional<double> value = metric(objective.metric).in(trial.result);
    if (!value && !has_measured_) {
      throw std::runtime_error{fmt::format(
          "there were too few pauses to measure {}; give a longer --duration or a smaller --heap",
          objective.phrase)};
    }
    has_measured_ = true;
    constexpr double kNextToNothing = 1e-6;  // as the p99 of no pauses is
    if (objective.name == "memory" && !value) return {};
    const double above_zero = std::max(value.value_or(0), kNextToNothing);
    return objective.name == "throughput" ? 1 / above_zero : above_zero;
  }

  Tuning& tuning_;
  const TuneOptions& options_;
  TemporaryFolder folder_;
  ProgressBar bar_{"tune"};
  Clock::time_point start_ = Clock::now();
  bool has_measured_ = false;
};

}  // namespace

const Objective& Objective::find(const std::string& name) {
  const bool is_pause = name == "pause" || name == "p99-pause" || name == "p99_pause";
  const auto* found = std::ranges::find(kObjectives, is_pause ? "p99" : name, &Objective::name);
  if (found != kObjectives.end()) return *found;
  throw ConfigurationError{fmt::format("it is p99, throughput or memory, not {:?}", name)};
}

const Candidate& Tuning::best() const {
  const auto found = std::ranges::find(candidates, Standing::best, &Candidate::standing);
  if (found != candidates.end()) return *found;
  throw std::runtime_error{fmt::format("no region size works; with {}: {}",
                                       size_text(candidates.front().region_size),
                                       candidates.front().trials.back().problem())};
}

Tuning tune(Plan plan, const TuneOptions& options) {
  std::set<std::size_t> sizes;
  for (const std::string& size : plan.values_of("region-size"))
    sizes.insert(static_cast<std::size_t>(*magnitude(size)));
  plan.set_axis("region-size", {});
  Tuning tuning{options.objective, plan.subject, plan.only_cell("tune")};
  Settings& settings = tuning.settings;
  if (runs_twin(settings))
    throw ConfigurationError{"tune is for Tessera's collectors; sweep can vary G1's region size"};
  const bool adds_duration =
      !plan.subject.program.empty() && settings.try_emplace("duration", "5s").second;
  // In a workload's short run, first touches of the heap would decide the longest pauses.
  if (plan.subject.program.empty())
    tuning.adds_pretouch = settings.try_emplace("pretouch", "on").second;
  if (settings.contains("heap") && heap_multiple(settings["heap"])) {
    std::map<Settings, std::size_t> minimums;
    settings["heap"] = heap_for_multiple(plan.subject, settings, 0, minimums);
  }

  Tuner tuner{tuning, options};
  const std::size_t heap = tuner.survey(adds_duration);
  if (sizes.empty()) {
    const std::size_t largest = std::min(RegionGeometry::kMaxRegionSize, heap / kFewestRegions);
    for (std::size_t size = RegionGeometry::kMinRegionSize; size <= largest; size *= 2)
      sizes.insert(size);
  }
  sizes.insert(tuning.present_size);
  for (const std::size_t size : sizes) tuning.candidates.push_back({.region_size = size});
  tuner.race();
  const Candidate& best = tuning.best();
  if (!options.events.empty()) tuning.log_of_best = tuner.log_of(best);
  return tuning;
}

}  // namespace tessera::experiments
