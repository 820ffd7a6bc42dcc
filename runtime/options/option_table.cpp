#include <algorithm>
#include <array>
#include <limits>

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>

#include <tessera/regions/errors.hpp>
#include <tessera/runtime/options/option_table.hpp>
#include <tessera/runtime/options/quantities.hpp>

namespace tessera::internals {
namespace {

std::deque<OptionRow> heap_rows() {
  return {
      {"collector", &HeapOptions::collector, "NAME",
       "The collector, by a name from `tessera list` (default: regional)"},
      {"heap", &HeapOptions::size, "SIZE", "The bound on all managed memory, copy reserve included",
       "-Xmx"},
      {"initial-heap", &HeapOptions::initial_size, "SIZE",
       "Start at this size, and follow the live data between it and the bound", "-Xms", true},
      {"headroom", &HeapOptions::headroom, "N",
       "A heap that grows keeps room for N% of its live data, or more if small (default: 100)"},
      {"shrink-interval", &HeapOptions::shrink_interval, "TIME",
       "A heap that has grown looks for garbage after this long without a trace (default: 5s)"},
      {"heap-sizing", &HeapOptions::heap_sizing, "NAME", "The policy that sizes a heap that grows"},
      {"region-size", &HeapOptions::region_size, "SIZE",
       "A power of two from 64K to 64M (default: 1M, adjusted for many cores, for a pause goal "
       "of 3 ms or less and for very small or large heaps)",
       "-XX:G1HeapRegionSize="},
      {"gc-workers", &HeapOptions::gc_workers, "N",
       "The most threads that work in a pause (default: one per core)", "-XX:ParallelGCThreads="},
      {"pause-workers",
       &HeapOptions::pause_workers,
       "N",
       "Ask for N workers in every pause (default: as many as the work is worth)",
       {},
       true},
      {"pause-goal", &HeapOptions::pause_goal, "TIME",
       "The length that pauses are sized to stay under, or off (default: 10ms)",
       "-XX:MaxGCPauseMillis="},
      {"pretouch", &HeapOptions::pretouch, "", "Fault the whole heap in when it is made",
       "-XX:+AlwaysPreTouch"},
      {"verify", &HeapOptions::verify, "",
       "Check the heap, the marks and the remembered sets around each pause (slow)"},
      {"events", &HeapOptions::events, "FILE",
       "Write every pause, stall and marking cycle to FILE as JSON Lines"},
      {"safepoint-timeout", &HeapOptions::safepoint_timeout, "TIME",
       "Name a thread that keeps the collector waiting for longer (default: 5s)",
       "-XX:SafepointTimeoutDelay="},
      {"barrier", &HeapOptions::barrier, "NAME",
       "The write barrier, by a name from `tessera list` (default: field)"},
      {"numa", &HeapOptions::numa, "NAME",
       "Where regions lie: local (default) to the thread that fills them, interleave or off"},
      {"cpus", &HeapOptions::cpus, "LIST",
       "Pin each mutator to one of these CPUs, as in 0-3,8, and keep the collector on them"},
  };
}

std::deque<OptionRow> collector_rows() {
  return {
      {"young-size", &HeapOptions::young_size, "SIZE",
       "Fix the size of Eden and two survivor spaces together (default: by the policy)", "-Xmn",
       true},
      {"survivor-ratio", &HeapOptions::survivor_ratio, "N",
       "Make Eden N times a survivor space (default: adaptive, or 8 with a fixed young size)",
       "-XX:SurvivorRatio=", true},
      {"max-tenuring-age", &HeapOptions::max_tenuring_age, "N",
       "Promote what has survived N pauses, at the latest: 0 to 15 (default: 15)",
       "-XX:MaxTenuringThreshold=", true},
      {"pretenure-size", &HeapOptions::pretenure_size, "SIZE",
       "Arrays of this size or more start old (default: 0, only humongous ones)",
       "-XX:PretenureSizeThreshold=", true},
      {"tenuring-age", &HeapOptions::tenuring_age, "N",
       "Promote what has survived exactly N pauses (default: by the policy)"},
      {"marking-threshold", &HeapOptions::marking_threshold, "PERCENT",
       "Start marking when the old generation fills this much of the heap (default: by the policy)",
       "-XX:InitiatingHeapOccupancyPercent="},
      {"marking-threads", &HeapOptions::marking_threads, "N",
       "Mark on N threads, with no help from mutators (default: one per four workers, with help)",
       "-XX:ConcGCThreads=", true},
      {"young-sizing", &HeapOptions::young_sizing, "NAME",
       "The policy that sizes the young generation"},
      {"tenuring", &HeapOptions::tenuring, "NAME", "The policy that chooses the age of promotion"},
      {"marking-start", &HeapOptions::marking_start, "NAME",
       "The policy that starts marking cycles"},
      {"old-selection", &HeapOptions::old_selection, "NAME",
       "The policy that chooses the old regions to compact"},
      {"generations", &HeapOptions::generations, "",
       "regional: collect new objects apart from old ones (default: on)"},
      {"concurrent-marking", &HeapOptions::concurrent_marking, "",
       "regional: mark beside the mutators, and not in a pause (default: on)"},
      {"promotion-in-place", &HeapOptions::promotion_in_place, "",
       "regional: make dense young regions old without copying (default: on)"},
      {"minor-cycles", &HeapOptions::minor_cycles, "",
       "regional: mark only the regions promoted in place, when that pays (default: on)"},
      {"old-space", &HeapOptions::old_space, "NAME",
       "generational: compact (default) or sweep the old space"},
      {"backup-trace", &HeapOptions::backup_trace, "",
       "refcount: trace now and then, to free cycles (default: on)"},
  };
}

std::deque<OptionRow> life_cycle_rows() {
  return {
      {"soft-ms-per-mib", &HeapOptions::soft_ms_per_mib, "N",
       "How many ms a soft reference may go unused, for each free MiB (default: 1000)",
       "-XX:SoftRefLRUPolicyMSPerMB=", true},
      {"finalizer-priority", &HeapOptions::finalizer_priority, "NAME",
       "The finalizer thread runs at nice 19 (nice, the default) or as SCHED_IDLE (idle)"},
      {"finalizer-timeout", &HeapOptions::finalizer_timeout, "TIME",
       "Report a finalizer that runs for longer as stuck (default: 2s)"},
      {"keep-classes", &HeapOptions::keep_classes, "", "Never unload classes", "-Xnoclassgc"},
      {"verbose-gc", &HeapOptions::verbose_gc, "", "Print a line on standard error for each pause",
       "-verbose:gc"},
      {"verbose-class", &HeapOptions::verbose_class, "",
       "Trace both the loading and the unloading of classes", "-verbose:class"},
      {"trace-class-loading", &HeapOptions::trace_class_loading, "",
       "Report each class that is defined", "-XX:+TraceClassLoading"},
      {"trace-class-unloading", &HeapOptions::trace_class_unloading, "",
       "Report each class that is unloaded", "-XX:+TraceClassUnloading"},
      {"trace-finalization", &HeapOptions::trace_finalization, "",
       "Report each change in the state of an object that has a finalizer"},
      {"profile", &HeapOptions::profile, "",
       "In place of the collector, measure sizes, lifetimes and stores for the event log (slow)"},
      {"heap-dump-on-oom", &HeapOptions::heap_dump_on_oom, "",
       "Write a heap dump when the heap first runs out of memory",
       "-XX:+HeapDumpOnOutOfMemoryError"},
      {"heap-dump-path", &HeapOptions::heap_dump_path, "FILE",
       "The file or the folder for that dump (default: tessera_pid%p.hprof)", "-XX:HeapDumpPath="},
  };
}

std::deque<OptionRow>& rows() {
  static std::deque<OptionRow> all = [] {
    std::deque<OptionRow> built_in;
    for (const auto& group : {heap_rows(), collector_rows(), life_cycle_rows()})
      built_in.insert(built_in.end(), group.begin(), group.end());
    return built_in;
  }();
  return all;
}

/// HotSpot's spellings besides those in the rows. One that ends with "=" has a value after it.
constexpr std::array<std::pair<std::string_view, std::string_view>, 13> kOtherAliases{{
    {"-XX:MaxHeapSize=", "--heap="},
    {"-XX:InitialHeapSize=", "--initial-heap="},
    {"-XX:MinHeapSize=", "--initial-heap="},
    {"-XX:+UseNUMA", "--numa=local"},
    {"-XX:-UseNUMA", "--numa=off"},
    {"-XX:+UseNUMAInterleaving", "--numa=interleave"},
    {"-XX:+ClassUnloading", "--keep-classes=0"},
    {"-XX:-ClassUnloading", "--keep-classes"},
    {"-XX:+PrintGC", "--verbose-gc"},
    {"-XX:-PrintGC", "--verbose-gc=0"},
    {"-Xlog:gc", "--verbose-gc"},
    {"-Xlog:class+load", "--trace-class-loading"},
    {"-Xlog:class+unload", "--trace-class-unloading"},
}};

struct Parser {
  const OptionRow& row;
  std::string text;

  void into(std::size_t& size) const {
    size = row.may_be_zero && text == "0" ? 0 : parse_size(text);
  }
  void into(std::string& string) const {
    if (text.starts_with("--"))
      throw ConfigurationError{fmt::format("its value is missing before {}", text)};
    string = text;
  }
  void into(bool& flag) const { flag = parse_switch(text); }
  void into(unsigned& number) const { number = count(row.may_be_zero ? 0 : 1); }
  void into(std::optional<unsigned>& number) const { number = count(0); }
  void into(std::chrono::nanoseconds& time) const {
    const bool is_off = row.flag == "pause-goal" && boost::iequals(text, "off");
    time = is_off ? kNoPauseGoal : parse_duration(text);
  }

  unsigned count(unsigned least) const {
    return static_cast<unsigned>(
        row.value_name == "PERCENT"
            ? parse_count(boost::trim_right_copy_if(text, boost::is_any_of("%")), least, 100)
            : parse_count(text, least, std::numeric_limits<unsigned>::max()));
  }
};

}  // namespace

std::string OptionRow::key() const {
  const char* const unit = std::holds_alternative<Member<std::size_t>>(member) ? "_bytes"
                           : std::holds_alternative<Member<std::chrono::nanoseconds>>(member)
                               ? "_ms"
                               : "";
  return boost::replace_all_copy(flag, "-", "_") + unit;
}

void OptionRow::set(HeapOptions& options, std::string_view text) const {
  const Parser parser{*this, std::string{text}};
  try {
    std::visit([&](const auto& value_in) { parser.into(value_in(options)); }, member);
  } catch (const ConfigurationError& error) {
    throw ConfigurationError{fmt::format("--{}: {}", flag, error.what())};
  }
}

const std::deque<OptionRow>& option_table() { return rows(); }

std::vector<std::string> shaping_options_but(std::initializer_list<std::string_view> used) {
  std::vector<std::string> flags{"pause-goal"};
  for (const OptionRow& row : collector_rows()) flags.push_back(row.flag);
  for (const std::string_view flag : used) std::erase(flags, flag);
  return flags;
}

void add_option(OptionRow row) {
  if (std::ranges::count(rows(), row.flag, &OptionRow::flag) != 0)
    fail(fmt::format("the option --{} is defined twice", row.flag));
  rows().push_back(std::move(row));
}

std::string translate_alias(std::string_view argument) {
  constexpr std::string_view kOn = "-XX:+";
  for (const OptionRow& row : rows()) {
    if (row.alias.empty()) continue;
    if (row.value_name.empty()) {
      if (argument == row.alias) return fmt::format("--{}", row.flag);
      if (row.alias.starts_with(kOn) &&
          argument == fmt::format("-XX:-{}", row.alias.substr(kOn.size()))) {
        return fmt::format("--{}=0", row.flag);
      }
    } else if (argument.starts_with(row.alias) && argument != row.alias) {
      const bool needs_unit = row.value_name == "TIME" && argument.back() <= '9';
      return fmt::format("--{}={}{}", row.flag, argument.substr(row.alias.size()),
                         needs_unit ? "ms" : "");
    }
  }
  for (const auto& [alias, ours] : kOtherAliases) {
    if (argument.starts_with(alias) && alias.ends_with('=') == (argument != alias))
      return fmt::format("{}{}", ours, argument.substr(alias.size()));
  }
  if (argument.starts_with("-X") || argument.starts_with("-verbose")) {
    throw ConfigurationError{fmt::format(
        "{:?} lacks its value, or is a HotSpot option with no counterpart here", argument)};
  }
  return std::string{argument};
}

}  // namespace tessera::internals
