#include <tessera/runtime/collectors/regional/policy/marking_trigger.hpp>

namespace tessera::policy {
namespace {

// Shares of the room that the last cycle left. With less than the first, Eden is cramped. With more
// than the second, cycles would run back to back for little gain: mutators help instead.
constexpr double kLatestStart = 0.25;
constexpr double kEarliestStart = 0.45;

// The share of its room that a cycle aims to leave, for the Edens of its mixed pauses.
constexpr double kSpare = 0.2;

}  // namespace

void MarkingTrigger::after_marking(double traced_bytes, double seconds) {
  seconds_per_byte_.add(seconds, traced_bytes);
  last_traced_ = traced_bytes;
}

double MarkingTrigger::expected_live(double old_bytes) const {
  return last_traced_ == 0 ? old_bytes : std::min(old_bytes, last_traced_ * 1.1);
}

bool MarkingTrigger::should_start(double room, double old_bytes) const {
  const double cycle_seconds = expected_live(old_bytes) * seconds_per_byte();
  const double runway = growth_rate_.mean() * cycle_seconds / (1 - kSpare);
  return room <
         std::clamp(runway, room_after_cycle_ * kLatestStart, room_after_cycle_ * kEarliestStart);
}

bool is_marking_behind(double progress, double room_at_start, double room_left) {
  // A little slack at the start lets the marking thread wake up.
  return room_at_start - room_left > room_at_start * (1 - kSpare) * (0.1 + 0.9 * progress);
}

}  // namespace tessera::policy
