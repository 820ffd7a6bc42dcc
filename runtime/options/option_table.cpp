#include <array>
#include <limits>

#include <fmt/core.h>

#include <tessera/regions/errors.hpp>
#include <tessera/runtime/options/option_table.hpp>
#include <tessera/runtime/options/quantities.hpp>

namespace tessera {
namespace {

constexpr std::array kRows{
    OptionRow{"collector", "collector", &HeapOptions::collector, "NAME",
              "The collector: regional (default) or semispace"},
    OptionRow{"heap", "heap_bytes", &HeapOptions::size, "SIZE",
              "The bound on all managed memory, copy reserve included", "-Xmx"},
    OptionRow{
        "region-size", "region_size_bytes", &HeapOptions::region_size, "SIZE",
        "A power of two from 64K to 64M (default: 1M, adjusted for very small or large heaps)",
        "-XX:G1HeapRegionSize="},
    OptionRow{"gc-workers", "gc_workers", &HeapOptions::gc_workers, "N",
              "The most threads that work in a pause (default: one per core)",
              "-XX:ParallelGCThreads="},
    OptionRow{"all-workers", "all_workers", &HeapOptions::all_workers, "",
              "Ask for every worker in every pause, however little there is to do"},
    OptionRow{"pause-goal", "pause_goal_ms", &HeapOptions::pause_goal, "TIME",
              "The length that pauses are sized to stay under (default: 10ms)",
              "-XX:MaxGCPauseMillis="},
    OptionRow{"pretouch", "pretouch", &HeapOptions::pretouch, "",
              "Fault the whole heap in when it is made"},
    OptionRow{"verify", "verify", &HeapOptions::verify, "",
              "Check the heap, the marks and the remembered sets around each pause (slow)"},
    OptionRow{"events", "events", &HeapOptions::events, "FILE",
              "Write every pause, stall and marking cycle to FILE as JSON Lines"},
    OptionRow{
        "young-size", "young_size_bytes", &HeapOptions::young_size, "SIZE",
        "Fix the size of Eden and two survivor spaces together (default: follow the pause goal)",
        "-Xmn"},
    OptionRow{
        "survivor-ratio", "survivor_ratio", &HeapOptions::survivor_ratio, "N",
        "Make Eden N times a survivor space (default: adaptive, or 8 with a fixed young size)",
        "-XX:SurvivorRatio="},
    OptionRow{"max-tenuring-age", "max_tenuring_age", &HeapOptions::max_tenuring_age, "N",
              "Promote what has survived N pauses, at the latest: 0 to 15 (default: 15)",
              "-XX:MaxTenuringThreshold=", true},
    OptionRow{"pretenure-size", "pretenure_size_bytes", &HeapOptions::pretenure_size, "SIZE",
              "Arrays of this size or more start old (default: 0, only humongous ones)",
              "-XX:PretenureSizeThreshold=", true},
    OptionRow{"soft-ms-per-mib", "soft_ms_per_mib", &HeapOptions::soft_ms_per_mib, "N",
              "How many ms a soft reference may go unused, for each free MiB (default: 1000)",
              "-XX:SoftRefLRUPolicyMSPerMB=", true},
    OptionRow{"finalizer-priority", "finalizer_priority", &HeapOptions::finalizer_priority, "NAME",
              "The finalizer thread runs at nice 19 (nice, the default) or as SCHED_IDLE (idle)"},
    OptionRow{"finalizer-timeout", "finalizer_timeout_ms", &HeapOptions::finalizer_timeout, "TIME",
              "Report a finalizer that runs for longer as stuck (default: 2s)"},
    OptionRow{"keep-classes", "keep_classes", &HeapOptions::keep_classes, "",
              "Never unload classes", "-Xnoclassgc"},
    OptionRow{"verbose-gc", "verbose_gc", &HeapOptions::verbose_gc, "",
              "Print a line on standard error for each pause", "-verbose:gc"},
    OptionRow{"verbose-class", "verbose_class", &HeapOptions::verbose_class, "",
              "Trace both the loading and the unloading of classes", "-verbose:class"},
    OptionRow{"trace-class-loading", "trace_class_loading", &HeapOptions::trace_class_loading, "",
              "Report each class that is defined", "-XX:+TraceClassLoading"},
    OptionRow{"trace-class-unloading", "trace_class_unloading", &HeapOptions::trace_class_unloading,
              "", "Report each class that is unloaded", "-XX:+TraceClassUnloading"},
    OptionRow{"trace-finalization", "trace_finalization", &HeapOptions::trace_finalization, "",
              "Report each change in the state of an object that has a finalizer"},
};

void parse(std::string_view text, std::size_t& size) { size = parse_size(text); }
void parse(std::string_view text, std::chrono::nanoseconds& time) { time = parse_duration(text); }
void parse(std::string_view text, std::string& string) { string = text; }
void parse(std::string_view text, bool& flag) { flag = parse_count(text, 0, 1) != 0; }
void parse(std::string_view text, unsigned& count) {
  count = static_cast<unsigned>(parse_count(text, 1, std::numeric_limits<unsigned>::max()));
}

}  // namespace

void OptionRow::set(HeapOptions& options, std::string_view text) const {
  try {
    std::visit(
        [&](auto pointer) {
          if (may_be_zero && text == "0") {
            options.*pointer = {};
          } else {
            parse(text, options.*pointer);
          }
        },
        member);
  } catch (const ConfigurationError& error) {
    throw ConfigurationError{fmt::format("--{}: {}", flag, error.what())};
  }
}

std::span<const OptionRow> option_table() { return kRows; }

std::string translate_alias(std::string_view argument) {
  constexpr std::string_view kOn = "-XX:+";
  for (const OptionRow& row : kRows) {
    if (row.alias.empty()) continue;
    if (row.value_name.empty()) {
      if (argument == row.alias) return fmt::format("--{}", row.flag);
      if (row.alias.starts_with(kOn) &&
          argument == fmt::format("-XX:-{}", row.alias.substr(kOn.size()))) {
        return fmt::format("--{}=0", row.flag);
      }
    } else if (argument.starts_with(row.alias) && argument != row.alias) {
      const bool needs_unit = row.value_name == "TIME" && !argument.ends_with('s');
      return fmt::format("--{}={}{}", row.flag, argument.substr(row.alias.size()),
                         needs_unit ? "ms" : "");
    }
  }
  if (argument.starts_with("-X") || argument.starts_with("-verbose")) {
    throw ConfigurationError{fmt::format(
        "{:?} lacks its value, or is a HotSpot option with no counterpart here", argument)};
  }
  return std::string{argument};
}

}  // namespace tessera
