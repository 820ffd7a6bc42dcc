#include <fmt/format.h>

#include <tessera/experiments/report/exports/exports.hpp>

namespace tessera::experiments {
namespace {

/// Written an event at a time, since a million would not fit in memory as one JSON value.
class Trace {
 public:
  explicit Trace(const Log& log) : log_{log} {}

  /// Slices on one track must nest, so whatever can overlap has a track of its own.
  void slice(const std::string& track, std::string_view name, Clock::time_point start,
             Duration length, Json args = Json::object()) {
    const auto [found, is_new] = tracks_.emplace(track, tracks_.size() + 1);
    if (is_new)
      add({{"name", "thread_name"},
           {"ph", "M"},
           {"pid", 1},
           {"tid", found->second},
           {"args", {{"name", track}}}});
    add({{"name", name},
         {"ph", "X"},
         {"pid", 1},
         {"tid", found->second},
         {"ts", microseconds(start - log_.span.start)},
         {"dur", microseconds(length)},
         {"args", std::move(args)}});
  }

  void count_regions(Clock::time_point time, const RegionCounts& counts) {
    Json args;
    for (std::size_t kind = 1; kind < kRegionKindNames.size(); ++kind)
      args[std::string{kRegionKindNames.at(kind)}] = counts.by_kind.at(kind);
    add({{"name", "regions"},
         {"ph", "C"},
         {"pid", 1},
         {"tid", 0},
         {"ts", microseconds(time - log_.span.start)},
         {"args", std::move(args)}});
  }

  std::string text() const {
    return "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[" + events_ + "\n]}\n";
  }

 private:
  static double microseconds(Duration time) { return static_cast<double>(time.count()) / 1e3; }
  void add(const Json& event) { events_ += (events_.empty() ? "\n" : ",\n") + to_text(event); }

  const Log& log_;
  std::map<std::string, std::size_t> tracks_;
  std::string events_;
};

void trace_pause(Trace& trace, const PauseRecord& pause) {
  trace.slice("pauses", name_of(pause.kind, kPauseKindNames), pause.start, pause.duration,
              {{"id", pause.id},
               {"cause", name_of(pause.cause, kCauseNames)},
               {"last_thread", pause.last_thread},
               {"copied_bytes", pause.copied_bytes},
               {"workers", pause.workers.size()}});
  // The log has only the phases' lengths, so they are laid end to end. Each is a nanosecond short,
  // or rounding could make two overlap.
  Duration used{};
  const auto add_phase = [&](std::string_view name, Duration length) {
    length = std::min(length, pause.duration - used);
    if (length > Duration{1}) trace.slice("pauses", name, pause.start + used, length - Duration{1});
    used += length;
  };
  add_phase("time to safepoint", pause.time_to_safepoint);
  for (const PhaseRecord& phase : pause.phases) add_phase(phase.name, phase.duration);
  trace.count_regions(pause.start, pause.regions_before);
  trace.count_regions(pause.start + pause.duration, pause.regions_after);
}

}  // namespace

std::string chrome_trace(const Log& log) {
  Trace trace{log};
  for (const PauseRecord& pause : log.history.pauses) trace_pause(trace, pause);
  for (const CycleRecord& cycle : log.history.cycles) {
    trace.slice("marking", "mark cycle", cycle.start, cycle.duration,
                {{"id", cycle.id},
                 {"marked_bytes", cycle.marked_bytes},
                 {"abandoned", cycle.abandoned},
                 {"minor", cycle.minor}});
  }
  for (const EvacuationRecord& record : log.history.evacuations) {
    trace.slice("evacuations", "evacuation", record.start, record.duration,
                {{"id", record.id},
                 {"copied_bytes", record.copied_bytes},
                 {"assists_ms", in_milliseconds(record.assists)},
                 {"healing_ms", in_milliseconds(record.healing)}});
  }
  for (const StallRecord& stall : log.history.stalls)
    trace.slice("stalls of " + stall.thread, name_of(stall.kind, kStallKindNames), stall.start,
                stall.duration);
  return trace.text();
}

}  // namespace tessera::experiments
