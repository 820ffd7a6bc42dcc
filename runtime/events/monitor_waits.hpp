#pragma once

#include <algorithm>
#include <vector>

#include <tessera/runtime/threads/clock.hpp>

namespace tessera::internals {

/// One thread's waits for monitors since its last request. Their ends are kept, because a thread
/// may also wait on a monitor for its next request, which is no part of that request.
class MonitorWaits {
 public:
  void add(Clock::time_point end, Duration length) {
    // Halving the list keeps its sum, and blurs only the boundary of a request among these waits.
    if (waits_.size() == kMostWaits) {
      for (std::size_t i = 0; i < kMostWaits / 2; ++i)
        waits_[i] = {waits_[2 * i + 1].end, waits_[2 * i].length + waits_[2 * i + 1].length};
      waits_.resize(kMostWaits / 2);
    }
    waits_.push_back({end, std::max(length, Duration{})});
  }

  /// The time waited since `start`. It forgets every wait.
  Duration take_since(Clock::time_point start) {
    Duration sum{};
    for (const Wait& wait : waits_) sum += std::clamp(wait.end - start, Duration{}, wait.length);
    waits_.clear();
    return sum;
  }

 private:
  static constexpr std::size_t kMostWaits = 256;

  struct Wait {
    Clock::time_point end;
    Duration length{};
  };

  std::vector<Wait> waits_;
};

}  // namespace tessera::internals
