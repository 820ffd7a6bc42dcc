#pragma once

// What a tuning found, in words.

#include <tessera/experiments/lab/tune/tuning.hpp>

namespace tessera::experiments {

/// The figures on regions that explain a choice of their size.
inline constexpr std::array kReasonMetrics{"humongous_share", "tail_waste_bytes",
                                           "remembered_bytes", "regions_per_worker"};

/// Such as "256K", "concurrent, heap 2G" or "the present settings".
std::string label_of(const Tuning& tuning, const Candidate& candidate);

/// In a unit that suits the metric.
std::string mean_text(const Candidate& candidate, std::string_view metric_name);

std::vector<std::string> verdict_of(const Tuning& tuning);
std::vector<std::string> reasons_for(const Tuning& tuning);

/// The flags that make a heap the candidate's.
std::string options_of(const Tuning& tuning, const Candidate& candidate);

}  // namespace tessera::experiments
