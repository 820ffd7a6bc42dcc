#pragma once

#include <tessera/runtime/collectors/policy/policy.hpp>

namespace tessera::policy {

/// In bytes. "Room" is the free memory that the program may use.
struct MarkingSituation {
  double heap_bytes = 0;
  double old_bytes = 0;  // survivors and humongous objects included
  double room = 0;
  double room_after_last_cycle = 0;
  double growth_during_cycle = 0;  // predicted for the old generation, if a cycle starts now
  double cycle_seconds = 0;        // the work that it would take
  double seconds_lost = 0;  // of work in young pauses since the last, at most, for lack of room
};

class MarkingStart : public Policy {
 public:
  static constexpr std::string_view kNoun = "marking-start policy";
  static constexpr std::string_view kFlag = "marking-start";
  static constexpr auto kOption = &HeapOptions::marking_start;
  static std::deque<Kind<MarkingStart>> built_in();

  /// Asked at the end of each young pause between cycles. A full heap starts one in any case.
  virtual bool should_start(const MarkingSituation& situation) = 0;
};

}  // namespace tessera::policy
