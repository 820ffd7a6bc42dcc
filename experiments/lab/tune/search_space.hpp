#pragma once

#include <tessera/experiments/lab/sweep/plan.hpp>
#include <tessera/experiments/lab/tune/tuning.hpp>

namespace tessera::experiments {

/// The settings that `tune` may change, and the values that it tries.
class SearchSpace {
 public:
  /// Takes out of the plan the lists that are candidates. An option with one value stays as given,
  /// except for the region size.
  SearchSpace(Plan& plan, const TuneOptions& options);

  /// `present` is the `options` of a run of the subject left alone.
  std::vector<Settings> region_sizes(const Json& present) const;

  /// Collectors, pause goals and heaps. The first changes nothing.
  std::vector<Settings> latency_settings(const Tuning& tuning, const Json& present) const;

  /// The leader of those with other region sizes. Trying each with all would take the whole budget.
  std::vector<Settings> region_sizes_around(const Settings& leader, const Json& its_options) const;

 private:
  std::vector<std::string> listed(const std::string& flag) const;
  std::vector<std::string> goals_for(const Tuning& tuning, const std::string& collector) const;
  std::vector<Settings> heaps_for(const Tuning& tuning, const Json& present) const;

  bool is_heap_given_;
  std::map<std::string, std::vector<std::string>> lists_;
};

}  // namespace tessera::experiments
