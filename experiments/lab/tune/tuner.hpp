#pragma once

#include <tessera/experiments/lab/sweep/results.hpp>
#include <tessera/experiments/lab/tune/race.hpp>

namespace tessera::experiments {

struct Objective {
  std::string_view name;
  std::string_view metric;
  std::string_view phrase;  // "the best for ..."

  /// Throws a ConfigurationError that lists the names.
  static const Objective& find(const std::string& name);
};

struct TuneOptions {
  const Objective* objective = &Objective::find("p99");
  Duration budget = std::chrono::seconds{140};
  std::string events{};  // where to keep the log of the winner's last run
};

struct Candidate : Repeats {  // a finalist has only its fresh runs
  std::size_t region_size = 0;
  bool is_finalist = false;
  Standing standing = Standing::failed;
};

struct Tuning {
  const Objective* objective = nullptr;
  Subject subject;
  Settings settings;             // those of every run, but for the region size
  std::size_t present_size = 0;  // what the subject has when left alone
  std::vector<Candidate> candidates{};
  double seconds = 0;
  bool adds_pretouch = false;  // for the measuring only
  std::string log_of_best{};   // if the options ask for it

  const Candidate& best() const;
};

/// The plan's region sizes are the candidates, or else all that fit. Throws if none works.
Tuning tune(Plan plan, const TuneOptions& options);

}  // namespace tessera::experiments
