#pragma once

#include <tessera/experiments/analysis/summary.hpp>
#include <tessera/experiments/io/files.hpp>
#include <tessera/runtime/events/log/json.hpp>

namespace tessera::experiments {

/// An event log, read back. Its times are on the clock of the machine that wrote it.
struct Log {
  Json heading;  // the first line
  HeapShape heap;
  Window span;  // from the making of the heap to the last event
  History history;
  std::string caveat;  // empty if the log is whole

  double seconds(Clock::time_point time) const { return in_seconds(time - span.start); }
  /// Zero if the heap had a fixed size.
  std::size_t initial_heap() const {
    return heading.at("options").value("initial_heap_bytes", 0UL);
  }
  /// Less than `heap.size` if the heap could have grown further.
  std::size_t largest_heap() const;
  /// Nothing if it was off, or if the collector is known to have no use for one.
  std::optional<Duration> pause_goal() const;
  Window measured() const { return span.within_marks(history); }
};

/// Reads up to the last whole line. Throws a ConfigurationError that names any other bad line.
Log read_log(const Path& path);

}  // namespace tessera::experiments
