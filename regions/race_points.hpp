#pragma once

#include <atomic>

namespace tessera {

/// `tessera stress` sets this to a function that delays its thread now and then.
inline std::atomic<void (*)()> on_race_point = nullptr;

/// Marks a place, off the fast paths, where a badly timed step of another thread would matter.
inline void race_point() {
  if (const auto delay = on_race_point.load(std::memory_order_relaxed)) [[unlikely]]
    delay();
}

}  // namespace tessera
