#pragma once

// The two decisions of a heap that grows and shrinks.

#include <algorithm>

namespace tessera::policy {

/// In bytes, just after a trace of the whole heap.
struct HeapSituation {
  double live = 0;
  double occupied = 0;  // all that the program cannot use: also waste, reserves and newer objects
  double headroom = 1;  // as a share of the live data
  double least_room = 0;
};

/// Room in proportion to the live data keeps the cost of tracing constant for each byte allocated.
/// Waste comes out of that room, but may take only half of it.
inline double next_heap_size(const HeapSituation& situation) {
  const double room = situation.live * situation.headroom;
  return std::max(situation.live + room,
                  situation.occupied + std::max(room / 2, situation.least_room));
}

/// Only a trace can show that the live data has fallen, and a program that has stopped filling its
/// heap would never cause one. This says how many seconds to let pass without one.
class TraceTimer {
 public:
  explicit TraceTimer(double least_seconds) : least_{least_seconds}, seconds_{least_seconds} {}

  double seconds() const { return seconds_; }

  /// `was_in_vain` if only this timer wanted the trace, and the heap did not shrink.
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
