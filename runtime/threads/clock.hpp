#pragma once

#include <algorithm>
#include <chrono>

namespace tessera::internals {

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::nanoseconds;

inline double in_seconds(Duration time) { return std::chrono::duration<double>{time}.count(); }
inline double in_milliseconds(Duration time) { return in_seconds(time) * 1e3; }
inline Duration from_seconds(double seconds) {
  return std::chrono::duration_cast<Duration>(std::chrono::duration<double>{seconds});
}

/// A timeout of `nanoseconds::max()` must not wrap round into the past.
inline Clock::time_point deadline_after(Duration timeout) {
  return Clock::now() + std::min<Duration>(timeout, std::chrono::years{100});
}

}  // namespace tessera::internals
