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
              "The bound on all managed memory, copy reserve included"},
    OptionRow{
        "region-size", "region_size_bytes", &HeapOptions::region_size, "SIZE",
        "A power of two from 64K to 64M (default: 1M, adjusted for very small or large heaps)"},
    OptionRow{"gc-workers", "gc_workers", &HeapOptions::gc_workers, "N",
              "The most threads that work in a pause (default: one per core)"},
    OptionRow{"all-workers", "all_workers", &HeapOptions::all_workers, "",
              "Ask for every worker in every pause, however little there is to do"},
    OptionRow{"pause-goal", "pause_goal_ms", &HeapOptions::pause_goal, "TIME",
              "The length that pauses are sized to stay under (default: 10ms)"},
    OptionRow{"pretouch", "pretouch", &HeapOptions::pretouch, "",
              "Fault the whole heap in when it is made"},
    OptionRow{"verify", "verify", &HeapOptions::verify, "",
              "Check the heap, the marks and the remembered sets around each pause (slow)"},
    OptionRow{"events", "events", &HeapOptions::events, "FILE",
              "Write every pause, stall and marking cycle to FILE as JSON Lines"},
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
    std::visit([&](auto pointer) { parse(text, options.*pointer); }, member);
  } catch (const ConfigurationError& error) {
    throw ConfigurationError{fmt::format("--{}: {}", flag, error.what())};
  }
}

std::span<const OptionRow> option_table() { return kRows; }

}  // namespace tessera
