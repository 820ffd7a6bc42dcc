#pragma once

#include <tessera/runtime/collectors/policy/cost_model.hpp>

namespace tessera::policy {

/// The share of its room that a cycle aims to leave, for the Edens of its mixed pauses.
inline constexpr double kSpareRoom = 0.2;

/// Predicts the next marking cycle, whichever policy starts it.
class MarkingForecast {
 public:
  /// The old generation grew by `bytes` in `seconds` of mutator time.
  void after_growth(double bytes, double seconds) { growth_rate_.add(bytes, seconds); }

  /// A cycle traced this much, and would have taken this long with no help from the mutators.
  void after_marking(double traced_bytes, double seconds) {
    seconds_per_byte_.add(seconds, traced_bytes);
    last_traced_ = traced_bytes;
  }

  /// How much of the old generation the next cycle will have to trace.
  double expected_live(double old_bytes) const {
    return last_traced_ == 0 ? old_bytes : std::min(old_bytes, last_traced_ * 1.1);
  }

  /// The time that a cycle takes, for each byte that it traces.
  double seconds_per_byte() const { return seconds_per_byte_.cautious(); }

  /// How much the old generation would grow during a cycle that started now.
  double growth_during_cycle(double old_bytes) const {
    return growth_rate_.mean() * expected_live(old_bytes) * seconds_per_byte();
  }

 private:
  Estimate growth_rate_{0, 1e-6};
  Estimate seconds_per_byte_{2e-9, 1e5};
  double last_traced_ = 0;
};

/// Whether the mutators have used up their room faster than the cycle has done its work, so that
/// they must help. `progress` runs from 0 to 1.
inline bool is_marking_behind(double progress, double room_at_start, double room_left) {
  // A little slack at the start lets the marking thread wake up.
  return room_at_start - room_left > room_at_start * (1 - kSpareRoom) * (0.1 + 0.9 * progress);
}

}  // namespace tessera::policy
