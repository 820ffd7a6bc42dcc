#pragma once

// What `tune` is asked for, and what it finds.

#include <tessera/experiments/lab/repeats.hpp>
#include <tessera/experiments/lab/tune/race.hpp>

namespace tessera::experiments {

struct Objective {
  std::string_view name;
  std::string_view metric;
  std::string_view phrase;  // "the best for ..."
  std::string_view figure;  // "its ... is"

  bool wants_more() const { return metric == "throughput"; }

  /// The region size alone does little for latency, so more is then searched.
  bool is_about_latency() const { return metric == "step_p999_ms" || metric == "cpu_per_step_us"; }

  /// Throws a ConfigurationError that lists the names.
  static const Objective& find(const std::string& name);
};

/// Those that `--objective` names, the default first.
inline constexpr std::array<Objective, 4> kObjectives{
    {{"p99", "pause_p99_ms", "the p99 pause", "p99 pause in ms"},
     {"throughput", "throughput", "throughput", "throughput"},
     {"memory", "footprint_bytes", "memory", "footprint"},
     {"latency", "step_p999_ms", "the p99.9 of requests", "p99.9 in ms"}}};

inline constexpr Objective kCpuWithinTarget{"latency-target", "cpu_per_step_us",
                                            "CPU time within the target",
                                            "CPU time in µs for each request"};

struct TuneOptions {
  const Objective* objective = kObjectives.data();
  std::optional<Duration> latency_target{};  // goes with kCpuWithinTarget
  Duration budget = std::chrono::seconds{140};
  std::string events{};  // where to keep the log of the winner's last run
};

struct Candidate {
  Settings changes;  // to the tuning's settings
  Repeats early{};   // the runs that chose the finalists
  Repeats fresh{};   // and those that ranked them
  Standing standing = Standing::failed;

  bool is_finalist() const { return !fresh.trials.empty(); }
  const Repeats& runs() const { return is_finalist() ? fresh : early; }
};

struct Tuning {
  TuneOptions options;
  Subject subject;
  Settings settings;  // those that every candidate starts from
  std::vector<Candidate> candidates{};
  std::size_t present = 0;  // the one that is the subject left alone
  std::size_t present_region_size = 0;
  double seconds = 0;
  bool adds_pretouch = false;  // for the measuring only
  bool chose_rate = false;
  std::string log_of_best{};  // if the options ask for it

  /// Null if none works, or none meets the target.
  const Candidate* best() const;

  Settings settings_of(const Candidate& candidate) const;

  /// How many of the runs that ended well were over the latency target.
  std::size_t misses_in(const Repeats& runs) const;
};

}  // namespace tessera::experiments
