#pragma once

#include <atomic>

namespace tessera::internals {

/// `tessera stress` sets this to a function that delays its thread now and then.
inline std::atomic<void (*)()> on_race_point = nullptr;

/// The name of the point that this thread is at, so that a test can act at only one.
inline thread_local const char* race_point_name = "";

/// Marks a place, off the fast paths, where a badly timed step of another thread would matter.
inline void race_point(const char* name = "") {
  if (const auto delay = on_race_point.load(std::memory_order_relaxed)) [[unlikely]] {
    race_point_name = name;
    delay();
  }
}

}  // namespace tessera::internals
