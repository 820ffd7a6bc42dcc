#pragma once

#include <tessera/experiments/analysis/distribution.hpp>
#include <tessera/runtime/events/records.hpp>

namespace tessera::experiments {

/// The span of a run that is measured.
struct Window {
  Clock::time_point start;
  Clock::time_point end;

  static Window of(const auto& record) { return {record.start, record.start + record.duration}; }

  Duration length() const { return end - start; }

  /// Of no length if they have nothing in common.
  Window overlap(Window other) const {
    const Clock::time_point from = std::max(start, other.start);
    return {from, std::max(from, std::min(end, other.end))};
  }

  /// Pauses and stalls count where they start, and requests where they end.
  bool holds(Clock::time_point time) const { return time >= start && time <= end; }
  bool holds(const RequestBatch& batch) const {
    return batch.start + batch.duration > start && batch.start + batch.duration <= end;
  }

  /// Less what the program has marked as warm-up, or as coming after the measurement.
  Window within_marks(const History& history) const;

  Samples requests_in(const History& history) const;

  template <class Record>
  Samples durations_in(const std::vector<Record>& records,
                       Duration Record::* member = &Record::duration) const {
    std::vector<Duration> times;
    for (const Record& record : records) {
      if (holds(record.start)) times.push_back(record.*member);
    }
    return Samples{times};
  }
};

}  // namespace tessera::experiments
