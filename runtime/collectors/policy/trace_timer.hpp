#pragma once

#include <algorithm>

namespace tessera::policy {

/// Only a trace can show that the live data has fallen, and a program that has stopped filling its
/// heap would never cause one. This says how many seconds to let pass without one.
class TraceTimer {
 public:
  explicit TraceTimer(double least_seconds) : least_{least_seconds}, seconds_{least_seconds} {}

  double seconds() const { return seconds_; }

  /// `was_in_vain` if only this timer wanted the trace, and it freed next to nothing.
  void after_trace(double cost_seconds, bool was_in_vain) {
    constexpr double kMostOverhead = 0.02;
    constexpr double kLongestBackOff = 300;
    const double shortest = std::max(least_, cost_seconds / kMostOverhead);
    seconds_ = std::max(shortest, was_in_vain ? std::min(2 * seconds_, kLongestBackOff) : 0);
  }

 private:
  double least_;
  double seconds_;
};

}  // namespace tessera::policy
