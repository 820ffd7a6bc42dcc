#pragma once

// What a heap reports. docs/events.md describes each member.

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include <tessera/regions/region.hpp>

namespace tessera {

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::nanoseconds;

inline double in_seconds(Duration time) { return std::chrono::duration<double>{time}.count(); }
inline double in_milliseconds(Duration time) { return in_seconds(time) * 1e3; }

enum class PauseKind : std::uint8_t { young, mixed, remark, full };
inline constexpr std::array<std::string_view, 4> kPauseKindNames{"young", "mixed", "remark",
                                                                 "full"};

enum class Cause : std::uint8_t { allocation, humongous_allocation, long_log, requested, marking };
inline constexpr std::array<std::string_view, 5> kCauseNames{"allocation", "humongous_allocation",
                                                             "long_log", "requested", "marking"};

struct PhaseRecord {
  std::string_view name;
  Duration duration{};
};

struct WorkerRecord {
  Duration busy{};
  std::size_t copied_bytes = 0;
  std::size_t marked_bytes = 0;
  std::size_t steals = 0;
  std::size_t queue_bytes = 0;
};

struct PauseRecord {
  std::uint64_t id = 0;
  PauseKind kind = PauseKind::full;
  Cause cause = Cause::requested;
  Clock::time_point start;
  Duration duration{};
  Duration time_to_safepoint{};
  std::string last_thread;
  std::vector<PhaseRecord> phases;
  std::vector<WorkerRecord> workers;

  std::size_t copied_bytes = 0;
  std::size_t promoted_bytes = 0;
  std::size_t old_copied_bytes = 0;
  std::size_t promoted_in_place_bytes = 0;
  std::size_t failed_bytes = 0;
  std::size_t remembered_slots = 0;
  std::size_t global_roots = 0;
  std::size_t old_regions_freed = 0;
  std::size_t humongous_regions_freed = 0;
  std::size_t live_bytes = 0;  // full pauses only
  bool starts_marking = false;
  RegionCounts regions_before;
  RegionCounts regions_after;
};

enum class StallKind : std::uint8_t { marking_assist, waiting_for_memory };
inline constexpr std::array<std::string_view, 2> kStallKindNames{"marking_assist",
                                                                 "waiting_for_memory"};

struct StallRecord {
  StallKind kind = StallKind::waiting_for_memory;
  std::string thread;
  Clock::time_point start;
  Duration duration{};
};

/// The concurrent part of a marking cycle, reported when it ends.
struct CycleRecord {
  std::uint64_t id = 0;
  Clock::time_point start;
  Duration duration{};
  std::vector<PhaseRecord> phases;
  std::size_t marked_bytes = 0;
  std::size_t chosen_regions = 0;
  bool abandoned = false;
};

}  // namespace tessera
