#include <fmt/format.h>

#include <tessera/experiments/lab/tune/tuning.hpp>

namespace tessera::experiments {

const Objective& Objective::find(const std::string& name) {
  const bool is_pause = name == "pause" || name == "p99-pause" || name == "p99_pause";
  const auto* found = std::ranges::find(kObjectives, is_pause ? "p99" : name, &Objective::name);
  if (found != kObjectives.end()) return *found;
  throw ConfigurationError{fmt::format("it is p99, throughput, memory or latency, not {:?}", name)};
}

const Candidate* Tuning::best() const {
  const auto found = std::ranges::find(candidates, Standing::best, &Candidate::standing);
  return found == candidates.end() ? nullptr : &*found;
}

Settings Tuning::settings_of(const Candidate& candidate) const {
  Settings all = candidate.changes;
  all.insert(settings.begin(), settings.end());
  return all;
}

std::size_t Tuning::misses_in(const Repeats& runs) const {
  if (!options.latency_target) return 0;
  const double target = in_milliseconds(*options.latency_target);
  return static_cast<std::size_t>(std::ranges::count_if(runs.trials, [&](const Trial& trial) {
    return trial.is_ok() && metric("step_p999_ms").in(trial.result).value_or(INFINITY) > target;
  }));
}

}  // namespace tessera::experiments
