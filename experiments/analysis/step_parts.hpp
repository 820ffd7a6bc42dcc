#pragma once

#include <tessera/regions/internal_names.hpp>
#include <tessera/runtime/events/records.hpp>

namespace tessera::experiments {

/// Where a slow step's time went. The parts do not overlap, and add up to the step. A pause counts
/// as a pause even during a stall or in the queue, and a stall of the step's thread even in the
/// queue.
struct StepParts {
  Duration pauses{};
  Duration stalls{};
  Duration monitors{};
  Duration queueing{};
  Duration rest{};
  const PauseRecord* main_pause = nullptr;  // the one that took the most of it

  static StepParts of(const SlowRequest& step, const History& history);
};

}  // namespace tessera::experiments
