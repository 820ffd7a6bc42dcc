// simdjson reads these, because nlohmann-json would take most of a minute for a million pauses.

#include <set>

#include <fmt/format.h>
#include <simdjson.h>

#include <tessera/experiments/analysis/log_reader.hpp>
#include <tessera/regions/errors.hpp>
#include <tessera/runtime/collectors/registry.hpp>
#include <tessera/runtime/events/log/event_log.hpp>

namespace tessera::experiments {
namespace {

using Value = simdjson::dom::element;

constexpr std::size_t kLongestLine = 1_MiB;

/// Sums of a few such times cannot overflow.
Duration time_in(Value value) {
  const std::int64_t nanoseconds = value;
  if (nanoseconds > 1LL << 60 || nanoseconds < -(1LL << 60))
    throw ConfigurationError{"a time is out of range"};
  return Duration{nanoseconds};
}

Duration length_in(Value value) {
  if (time_in(value) < Duration{}) throw ConfigurationError{"a duration is negative"};
  return time_in(value);
}

std::string text_in(Value value) { return std::string{std::string_view{value}}; }

bool has_key(Value object, std::string_view key) {
  return object[key].error() != simdjson::NO_SUCH_FIELD;
}

/// These two are for a key that not every event has, or that was added after the log was written.
std::uint64_t count_or_zero(Value object, std::string_view key) {
  const auto found = object[key];
  return found.error() == simdjson::NO_SUCH_FIELD ? 0 : found.get_uint64().value();
}

Duration length_or_zero(Value object, std::string_view key) {
  return has_key(object, key) ? length_in(object[key]) : Duration{};
}

template <class Enum, std::size_t N>
Enum named_by(Value value, const std::array<std::string_view, N>& names) {
  const auto found = std::ranges::find(names, std::string_view{value});
  if (found == names.end())
    throw ConfigurationError{fmt::format("{:?} is unknown", text_in(value))};
  return static_cast<Enum>(found - names.begin());
}

RegionCounts regions_in(Value object) {
  RegionCounts counts;
  for (std::size_t kind = 0; kind < counts.by_kind.size(); ++kind)
    counts.by_kind.at(kind) = object[kRegionKindNames.at(kind)];
  return counts;
}

/// A record holds only a view of a phase's name.
std::string_view lasting(std::string_view name) {
  static std::set<std::string, std::less<>> names;
  const auto found = names.find(name);
  return found != names.end() ? *found : *names.emplace(name).first;
}

std::vector<PhaseRecord> phases_in(simdjson::dom::array list) {
  std::vector<PhaseRecord> phases;
  phases.reserve(list.size());
  for (const Value phase : list) {
    phases.push_back({lasting(phase["name"]), length_in(phase["duration_ns"])});
    if (has_key(phase, "work_ns"))
      phases.back().parallel = {time_in(phase["work_ns"]), time_in(phase["critical_path_ns"])};
  }
  return phases;
}

std::vector<WorkerRecord> workers_in(simdjson::dom::array list) {
  std::vector<WorkerRecord> workers;
  workers.reserve(list.size());
  for (const Value worker : list) {
    const bool came = !worker["late_ns"].is_null();
    workers.push_back({.came = came,
                       .late = came ? time_in(worker["late_ns"]) : Duration{},
                       .busy = time_in(worker["busy_ns"]),
                       .copied_bytes = worker["copied_bytes"],
                       .marked_bytes = worker["marked_bytes"],
                       .steals = worker["steals"]});
  }
  return workers;
}

/// A figure that was not a number is written as null.
Figures figures_in(simdjson::dom::object object) {
  Figures figures;
  for (const auto [name, value] : object) {
    if (value.is_number()) figures.emplace(name, double{value});
  }
  return figures;
}

Profile profile_in(Value event) {
  Profile profile{event["allocated_bytes"], event["array_bytes"], event["slots"]};
  if (has_key(event, "live_bytes")) profile.live_bytes = count_or_zero(event, "live_bytes");
  for (const Value size : simdjson::dom::array{event["sizes"]})
    profile.sizes.push_back({size["up_to_bytes"], size["objects"], size["bytes"]});
  for (const Value age : simdjson::dom::array{event["ages"]})
    profile.ages.push_back({age["up_to_bytes"], age["survival"]});
  for (std::size_t kind = 0; kind < profile.stores.size(); ++kind)
    profile.stores.at(kind) = event["stores"][kStoreKindNames.at(kind)];
  return profile;
}

class LogReader {
 public:
  explicit LogReader(Log& log) : log_{log}, history_{log.history} {}

  void read_heading(const std::string& line) {
    const Json& heading = log_.heading = Json::parse(line, nullptr, false);
    if (!heading.is_object() || heading.value("format", "") != "tessera-events")
      throw ConfigurationError{"this is not an event log; `--events FILE` makes one"};
    if (heading.at("format_version") > EventLog::kFormatVersion)
      throw ConfigurationError{"the log's format is newer than this version of Tessera"};
    const Json& options = heading.at("options");
    log_.heap = {options.at("heap_bytes"), options.at("region_size_bytes"),
                 options.at("gc_workers")};
    log_.span.start = log_.span.end = Clock::time_point{Duration{heading.value("origin_ns", 0LL)}};
  }

  /// False for the event that ends a log.
  bool read_event(std::string& line) {
    line.reserve(line.size() + simdjson::SIMDJSON_PADDING);
    const Value event = parser_.parse(line);
    const std::string_view name = event["event"];
    if (name == "pause") {
      add_pause(event);
    } else if (name == "stall") {
      history_.stalls.push_back({named_by<StallKind>(event["kind"], kStallKindNames),
                                 text_in(event["thread"]), start_of(event), length_of(event)});
    } else if (name == "mark_cycle") {
      history_.cycles.push_back({.id = event["id"],
                                 .start = start_of(event),
                                 .duration = length_of(event),
                                 .phases = phases_in(event["phases"]),
                                 .marked_bytes = event["marked_bytes"],
                                 .abandoned = event["abandoned"],
                                 .minor = has_key(event, "minor") && event["minor"]});
    } else if (name == "evacuation") {
      add_evacuation(event);
    } else if (name == "requests") {
      add_requests(event);
    } else if (name == "census") {
      history_.censuses.push_back({moment_of(event), event["stride"], text_in(event["kinds"]),
                                   text_in(event["fill"]), event["tail_waste_bytes"],
                                   event["remembered_bytes"]});
    } else if (name == "profile") {
      history_.profiles.push_back(profile_in(event));
    } else if (name == "mark") {
      history_.marks.push_back({named_by<Mark>(event["kind"], kMarkNames), moment_of(event)});
    } else if (name == "out_of_memory") {
      history_.shortages.push_back({text_in(event["reason"]), moment_of(event)});
    } else if (name == "end") {
      moment_of(event);
    }
    return name != "end";
  }

 private:
  static Duration length_of(Value event) { return length_in(event["duration_ns"]); }

  /// These two extend the log's span.
  Clock::time_point moment_of(Value event) {
    const Clock::time_point moment = log_.span.start + time_in(event["at_ns"]);
    log_.span.end = std::max(log_.span.end, moment);
    return moment;
  }

  Clock::time_point start_of(Value event) {
    const Clock::time_point start = log_.span.start + time_in(event["start_ns"]);
    log_.span.end = std::max(log_.span.end, start + length_of(event));
    return start;
  }

  void add_pause(Value event) {
    history_.pauses.push_back(
        {.id = event["id"],
         .kind = named_by<PauseKind>(event["kind"], kPauseKindNames),
         .cause = named_by<Cause>(event["cause"], kCauseNames),
         .start = start_of(event),
         .duration = length_of(event),
         .time_to_safepoint = length_in(event["time_to_safepoint_ns"]),
         .last_thread = text_in(event["last_thread"]),
         .phases = phases_in(event["phases"]),
         .workers = workers_in(event["workers"]),
         .allocated_bytes = count_or_zero(event, "allocated_bytes"),
         .young_bytes = count_or_zero(event, "young_bytes"),
         .young_survived_bytes = count_or_zero(event, "young_survived_bytes"),
         .copied_bytes = event["copied_bytes"],
         .promoted_bytes = event["promoted_bytes"],
         .promoted_in_place_bytes = count_or_zero(event, "promoted_in_place_bytes"),
         .starts_marking = event["starts_marking"],
         .regions_before = regions_in(event["regions_before"]),
         .regions_after = regions_in(event["regions_after"]),
         .hole_bytes_before = count_or_zero(event, "hole_bytes_before"),
         .hole_bytes_after = count_or_zero(event, "hole_bytes_after"),
         .figures = figures_in(event["figures"]),
         .counts_crossings = has_key(event, "allocated_across_nodes_bytes"),
         .allocated_across_nodes_bytes = count_or_zero(event, "allocated_across_nodes_bytes"),
         .copied_across_nodes_bytes = count_or_zero(event, "copied_across_nodes_bytes")});
  }

  void add_evacuation(Value event) {
    history_.evacuations.push_back({.id = event["id"],
                                    .start = start_of(event),
                                    .duration = length_of(event),
                                    .phases = phases_in(event["phases"]),
                                    .background = length_in(event["background_ns"]),
                                    .assists = length_in(event["assists_ns"]),
                                    .healing = length_in(event["healing_ns"]),
                                    .heals = event["heals"],
                                    .copied_bytes = event["copied_bytes"],
                                    .healed_bytes = event["healed_bytes"]});
  }

  void add_requests(Value event) {
    RequestBatch batch{start_of(event), length_of(event), length_in(event["cpu_ns"]),
                       length_in(event["total_ns"])};
    const simdjson::dom::array counts = event["counts"];
    const simdjson::dom::array bounds = event["up_to_ns"];
    if (counts.size() != bounds.size()) throw ConfigurationError{"its two lists differ in length"};
    batch.latencies.reserve(counts.size());
    auto count = counts.begin();
    for (const Value bound : bounds) batch.latencies.push_back({length_in(bound), *count++});
    if (!batch.latencies.empty()) {
      const Value slowest = event["slowest"];
      batch.slowest = {text_in(slowest["thread"]), start_of(slowest), length_of(slowest),
                       length_or_zero(slowest, "queued_ns"),
                       length_or_zero(slowest, "on_monitors_ns")};
    }
    history_.requests.push_back(std::move(batch));
  }

  Log& log_;
  History& history_;
  simdjson::dom::parser parser_;
};

}  // namespace

std::size_t Log::largest_heap() const {
  std::size_t bytes = initial_heap();
  if (bytes == 0) return heap.size;
  for (const PauseRecord& pause : history.pauses)
    bytes = std::max(bytes, pause.regions_after.total() * heap.region_size);
  return bytes;
}

std::optional<Duration> Log::pause_goal() const {
  const Json& options = heading.at("options");
  for (const CollectorKind& kind : Catalogue<CollectorKind>::all()) {
    if (kind.name == options.value("collector", "") &&
        std::ranges::count(kind.ignored_options, "pause-goal") != 0)
      return {};
  }
  const double ms = options.value("pause_goal_ms", 0.0);
  if (ms <= 0 || ms >= in_milliseconds(kNoPauseGoal)) return {};
  return Duration{std::llround(ms * 1e6)};
}

Log read_log(const Path& path) {
  std::ifstream file = open_input(path);
  Log log;
  LogReader reader{log};
  bool has_ended = false;
  std::size_t number = 1;
  std::vector<char> buffer(kLongestLine);
  for (std::string line; file.peek() != EOF || number == 1; ++number) {
    file.getline(buffer.data(), kLongestLine);
    line = buffer.data();
    try {
      if (number == 1) {
        reader.read_heading(line);
      } else if (line.find_first_not_of(" \t\r") != std::string::npos) {
        has_ended = !reader.read_event(line);
      }
      if (file.fail() && !file.eof()) throw ConfigurationError{"a line is over the limit of 1 MiB"};
    } catch (const std::exception& error) {
      if (number == 1 || !file.eof())
        throw ConfigurationError{fmt::format("{}:{}: {}", path.string(), number, error.what())};
      log.caveat = fmt::format(
          "The log is cut off in line {}, and is read up to its last whole "
          "line.",
          number);
      return log;
    }
  }
  if (!has_ended) {
    log.caveat = fmt::format(
        "The log is cut off after line {}: its program was stopped, crashed, "
        "is still running or never destroyed its heap.",
        number - 1);
  }
  return log;
}

}  // namespace tessera::experiments
