#pragma once

// The decisions of a heap that grows and shrinks.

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
/// A small heap gets up to three times as much, which costs little memory and lets more objects die
/// young.
inline double room_for(double live, double headroom) {
  constexpr double kSmallHeap = 128 << 20;
  return headroom * std::max(live, std::min(3 * live, kSmallHeap));
}

/// Waste comes out of the room, but must leave a third of it.
inline double next_heap_size(const HeapSituation& situation) {
  const double room = room_for(situation.live, situation.headroom);
  return std::max(situation.live + room,
                  situation.occupied + std::max(room / 3, situation.least_room));
}

/// How far a heap may grow while a concurrent trace has yet to say what is garbage. Growing spares
/// the program a wait if the trace is nearly done. But threads that outrun it take its cores, and
/// for them growing only puts the wait off. It goes by the live data alone: a limit that went by
/// the present size would rise with each cycle.
inline double largest_size_during_trace(double live, double headroom, double initial_size) {
  constexpr double kOvershoot = 1.25;
  return kOvershoot * std::max(live + room_for(live, headroom), initial_size);
}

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
