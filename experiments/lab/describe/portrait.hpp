#pragma once

#include <tessera/experiments/lab/sweep/plan.hpp>

namespace tessera::experiments {

struct LivePoint {
  std::size_t allocated_bytes = 0;
  std::size_t live_bytes = 0;
};

/// What `tessera describe` says of one workload or program.
struct Portrait {
  std::string name;
  Json result;  // of a usual run
  Profile profile{};
  std::vector<LivePoint> live{};

  /// Makes two runs, since profiling slows a program too much to show its rate. Throws if one
  /// fails.
  static Portrait of(const Subject& subject, Settings settings);

  /// A figure that there is nothing to work out from is NaN.
  double allocated_bytes_per_s() const;
  double peak_live_bytes() const;
  double mean_live_bytes() const;
  std::size_t objects() const;
  std::size_t stores() const;

  /// The share of a full nursery of kProfiledNursery that would survive its collection.
  double nursery_survival() const;
};

/// One for each of the plan's workloads. Throws a ConfigurationError if anything else varies.
std::vector<Portrait> portraits_of(const Plan& plan);

}  // namespace tessera::experiments
