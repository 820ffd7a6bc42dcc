#pragma once

#include <cmath>

#include <tessera/runtime/options/cpu_limits.hpp>
#include <tessera/runtime/world/world.hpp>

namespace tessera::internals::concurrent {

/// How many cores the program has left idle lately, as its threads see it when they allocate.
class SpareCores {
 public:
  explicit SpareCores(World& world)
      : safepoints_{world.safepoints()}, cores_{available_cores(world.options().cpus)} {}

  double mean() const { return mean_.load(std::memory_order_relaxed); }

  /// Any mutator calls this often, and one of them takes a sample every millisecond.
  void sample_if_due() {
    const Clock::time_point now = Clock::now();
    Clock::time_point due = next_sample_.load(std::memory_order_relaxed);
    if (now < due || !next_sample_.compare_exchange_strong(due, now + std::chrono::milliseconds{1}))
      return;
    const Uncounted uncounted;
    const unsigned spare =
        cores_ - safepoints_.count_running(cores_, Safepoints::Counted::programs);
    const double weight = std::max(1.0 / static_cast<double>(++samples_), kLeastWeight);
    mean_.store(std::lerp(mean(), spare, weight), std::memory_order_relaxed);
  }

 private:
  // A backlog of requests makes any program look saturated for a while, so the memory is long.
  static constexpr double kLeastWeight = 1.0 / 500;

  Safepoints& safepoints_;
  unsigned cores_;
  std::atomic<std::uint64_t> samples_ = 0;
  std::atomic<double> mean_ = 0;
  std::atomic<Clock::time_point> next_sample_{};
};

}  // namespace tessera::internals::concurrent
