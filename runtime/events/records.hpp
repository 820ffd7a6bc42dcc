#pragma once

// What a heap reports. docs/events.md describes each member.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tessera/regions/region.hpp>
#include <tessera/runtime/events/figures.hpp>
#include <tessera/runtime/events/profile.hpp>
#include <tessera/runtime/threads/clock.hpp>

namespace tessera::internals {

enum class PauseKind : std::uint8_t {
  young,
  mixed,
  remark,
  cleanup,
  counting,
  full,
  inspection,
  flip,
  trace_end
};
inline constexpr std::array<std::string_view, 9> kPauseKindNames{
    "young", "mixed", "remark", "cleanup", "counting", "full", "inspection", "flip", "trace_end"};

enum class Cause : std::uint8_t { allocation, humongous_allocation, long_log, requested, marking };
inline constexpr std::array<std::string_view, 5> kCauseNames{"allocation", "humongous_allocation",
                                                             "long_log", "requested", "marking"};

struct PhaseRecord {
  std::string_view name;
  Duration duration{};

  struct Parallel {
    Duration work{};
    Duration critical_path{};
  };
  std::optional<Parallel> parallel{};  // empty for a phase that only one thread can do
};

/// Runs `work`, and adds its time to the list as a phase. Returns how long it took.
template <class Work>
Duration record_phase(std::vector<PhaseRecord>& phases, std::string_view name, Work&& work) {
  const auto start = Clock::now();
  work();
  return phases.emplace_back(PhaseRecord{name, Clock::now() - start}).duration;
}

struct WorkerRecord {
  bool came = false;
  Duration late{};  // from the start of a phase to its arrival, over all phases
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

  std::size_t allocated_bytes = 0;  // since the pause before
  std::size_t young_bytes = 0;
  std::size_t young_survived_bytes = 0;
  std::size_t copied_bytes = 0;
  std::size_t promoted_bytes = 0;
  std::size_t old_copied_bytes = 0;
  std::size_t promoted_in_place_bytes = 0;
  std::size_t failed_bytes = 0;
  std::size_t undone_bytes = 0;
  std::size_t remembered_slots = 0;
  std::size_t scanned_cards = 0;
  std::size_t global_roots = 0;
  std::size_t stack_roots = 0;
  std::size_t old_regions_freed = 0;
  std::size_t humongous_regions_freed = 0;
  std::size_t references_cleared = 0;
  std::size_t live_bytes = 0;  // full pauses only
  bool starts_marking = false;
  RegionCounts regions_before;
  RegionCounts regions_after;
  std::size_t hole_bytes_before = 0;
  std::size_t hole_bytes_after = 0;
  Figures figures;

  /// The parts of `allocated_bytes` and `copied_bytes` that went from one memory node to another.
  bool counts_crossings = false;
  std::size_t allocated_across_nodes_bytes = 0;
  std::size_t copied_across_nodes_bytes = 0;

  /// The regions in use, less the holes in them.
  std::size_t bytes_before(std::size_t region_size) const {
    return less_by(regions_before.used() * region_size, hole_bytes_before);
  }
  std::size_t bytes_after(std::size_t region_size) const {
    return less_by(regions_after.used() * region_size, hole_bytes_after);
  }
};

enum class StallKind : std::uint8_t {
  marking_assist,
  waiting_for_memory,
  finalizer_backlog,
  evacuation_assist
};
inline constexpr std::array<std::string_view, 4> kStallKindNames{
    "marking_assist", "waiting_for_memory", "finalizer_backlog", "evacuation_assist"};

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
  std::size_t references_cleared = 0;
  bool abandoned = false;
  bool minor = false;  // it traced only the regions on probation
};

/// An evacuation beside the program, from its flip until its regions are free.
struct EvacuationRecord {
  std::uint64_t id = 0;
  Clock::time_point start;
  Duration duration{};
  std::vector<PhaseRecord> phases;
  Duration background{};  // the work of the collector's own threads
  Duration assists{};     // and that of mutators
  Duration healing{};     // their time in the load barrier's slow path, from a sample
  std::size_t heals = 0;
  std::size_t copied_bytes = 0;
  std::size_t healed_bytes = 0;  // the part of that which the load barrier copied
};

/// A thread that has not reached a safepoint within `safepoint_timeout`.
struct StragglerRecord {
  std::string thread;
  Duration waited{};
};

struct ClassRecord {
  bool is_loaded = true;  // or unloaded
  std::string name;
  std::string loader;
};

/// The first five follow one object, and need `trace_finalization`. The last two are always sent.
enum class FinalizerEvent : std::uint8_t {
  recoverable,
  finalized,
  threw,
  resurrected,
  unreachable,
  stuck,
  skipped
};
inline constexpr std::array<std::string_view, 7> kFinalizerEventNames{
    "recoverable", "finalized", "threw", "resurrected", "unreachable", "stuck", "skipped"};

struct FinalizerRecord {
  FinalizerEvent event = FinalizerEvent::recoverable;
  std::string type{};
  std::uint64_t object = 0;  // its identity hash, for the first five
  Duration duration{};       // stuck: how long it has run
  std::size_t waiting = 0;   // stuck and skipped: the length of the F-Queue
};

/// The regions at the start of a pause, or after a sweep. The map has one letter and one digit for
/// each `stride`.
struct Census {
  Clock::time_point at;
  std::size_t stride = 1;
  std::string kinds{};
  std::string fill{};
  std::size_t tail_waste_bytes = 0;
  std::size_t remembered_bytes = 0;
};

struct LatencyBucket {
  Duration up_to{};
  std::uint64_t count = 0;
};

struct SlowRequest {
  std::string thread{};
  Clock::time_point start{};
  Duration duration{};
  Duration queued{};       // from its start until its thread took it up
  Duration on_monitors{};  // after that, and outside pauses
};

/// The requests that ended in one span of time. Each batch starts where the one before ended.
struct RequestBatch {
  Clock::time_point start;
  Duration duration{};
  Duration cpu{};    // of the whole process
  Duration total{};  // of the latencies
  std::vector<LatencyBucket> latencies{};
  SlowRequest slowest{};
};

enum class Mark : std::uint8_t { warmup_end, measurement_end };
inline constexpr std::array<std::string_view, 2> kMarkNames{"warmup_end", "measurement_end"};

struct MarkRecord {
  Mark kind = Mark::warmup_end;
  Clock::time_point at;
};

struct OutOfMemoryRecord {
  std::string reason;
  Clock::time_point at = Clock::now();
};

template <class Enum, std::size_t N>
std::string_view name_of(Enum value, const std::array<std::string_view, N>& names) {
  return names.at(static_cast<std::size_t>(value));
}

/// The events that measurements are made from, each kind in the order in which it was reported.
struct History {
  std::vector<PauseRecord> pauses;
  std::vector<StallRecord> stalls;
  std::vector<CycleRecord> cycles;
  std::vector<RequestBatch> requests;
  std::vector<MarkRecord> marks;
  std::vector<Census> censuses;
  std::vector<OutOfMemoryRecord> shortages;
  std::vector<EvacuationRecord> evacuations;
  std::vector<Profile> profiles;
};

}  // namespace tessera::internals
