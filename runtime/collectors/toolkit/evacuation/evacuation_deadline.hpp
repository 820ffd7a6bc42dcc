#pragma once

#include <atomic>

#include <tessera/runtime/threads/clock.hpp>

namespace tessera::internals {

/// Decides whether an evacuation has overrun, and is to be undone. Its workers share it.
class EvacuationDeadline {
 public:
  /// The clock alone does not decide. Before `least_bytes` have been copied, the time has gone on
  /// something that the next pause would not be spared, such as a worker that lost its core. After
  /// `most_bytes`, finishing is as quick as undoing.
  struct Terms {
    Clock::time_point time = Clock::time_point::max();
    std::size_t least_bytes = 0;
    std::size_t most_bytes = 0;
  };

  explicit EvacuationDeadline(Terms terms) : terms_{terms} {}

  bool is_open() const { return state_.load() == State::open; }
  bool has_overrun() const { return state_.load() == State::overrun; }

  /// Each worker often reports what it has copied since its last report.
  void report(std::size_t copied_bytes) {
    const std::size_t total = copied_bytes_ += copied_bytes;
    if (total >= terms_.least_bytes && total < terms_.most_bytes && Clock::now() > terms_.time)
      overrun();
  }

  void overrun() { settle(State::overrun); }

  /// From here on the evacuation cannot be undone. False if it has overrun already.
  bool waive() { return settle(State::waived); }

 private:
  enum class State : std::uint8_t { open, overrun, waived };

  bool settle(State wanted) {
    State found = state_.load();
    return (found == State::open && state_.compare_exchange_strong(found, wanted)) ||
           found == wanted;
  }

  Terms terms_;
  std::atomic<State> state_ = State::open;
  std::atomic<std::size_t> copied_bytes_ = 0;
};

}  // namespace tessera::internals
