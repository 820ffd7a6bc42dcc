#pragma once

#include <tessera/runtime/collectors/regional/policy/cost_model.hpp>

namespace tessera::policy {

/// Starts marking late, so that each cycle finds much garbage, but early enough to finish before
/// the memory runs out. "Room" is the free bytes that the program may use.
class MarkingTrigger {
 public:
  explicit MarkingTrigger(double room) : room_after_cycle_{room} {}

  /// The old generation grew by `bytes` in `seconds` of mutator time.
  void after_growth(double bytes, double seconds) { growth_rate_.add(bytes, seconds); }

  /// A cycle traced this much, and would have taken this long with no help from the mutators.
  void after_marking(double traced_bytes, double seconds);

  /// The mixed pauses are over, or a full collection is.
  void after_reclaiming(double room) { room_after_cycle_ = room; }

  bool should_start(double room, double old_bytes) const;

  /// How much of the old generation the next cycle will have to trace.
  double expected_live(double old_bytes) const;

  /// The time that a cycle takes, for each byte that it traces.
  double seconds_per_byte() const { return seconds_per_byte_.cautious(); }

 private:
  Estimate growth_rate_{0, 1e-6};
  Estimate seconds_per_byte_{2e-9, 1e5};
  double room_after_cycle_;
  double last_traced_ = 0;
};

/// Whether the mutators have used up their room faster than the cycle has done its work, so that
/// they must help. `progress` runs from 0 to 1.
bool is_marking_behind(double progress, double room_at_start, double room_left);

}  // namespace tessera::policy
