#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <limits>

namespace tessera::internals {

/// Decides which soft references a trace keeps: those last used at its cutoff or later. Times are
/// in microseconds, on a clock that moves only at collections, so that using one is cheap.
class SoftPolicy {
 public:
  static constexpr std::uint64_t kKeepAll = 0;
  static constexpr std::uint64_t kKeepNone = std::numeric_limits<std::uint64_t>::max();

  SoftPolicy(double heap_bytes, unsigned ms_per_free_mib)
      : heap_bytes_{heap_bytes}, ms_per_free_mib_{ms_per_free_mib}, free_bytes_{heap_bytes} {}

  std::uint64_t clock() const { return clock_.load(std::memory_order_relaxed); }

  void tick(std::uint64_t now) {
    latest_use_ = clock();
    clock_.store(std::max(now, latest_use_ + 1), std::memory_order_relaxed);
  }

  /// For a trace of the whole heap. Each free MiB allows some idleness, as in HotSpot. That alone
  /// would hardly clear any before the heap is full, and then all at once. So when the last trace
  /// left little free, the older half of the time that the kept references span goes too.
  std::uint64_t cutoff() const {
    const auto now = static_cast<double>(latest_use_);
    double idleness = free_bytes_ / (1 << 20) * ms_per_free_mib_ * 1000;
    if (kept_any() && free_bytes_ < heap_bytes_ * kScarce) {
      idleness = std::min(idleness, std::max(now - static_cast<double>(oldest_kept_), 0.0) / 2);
    }
    return static_cast<std::uint64_t>(std::max(now - idleness, 0.0));
  }

  /// `oldest_kept` is kKeepNone if the trace kept no soft reference.
  void after_trace(double free_bytes, std::uint64_t oldest_kept) {
    free_bytes_ = free_bytes;
    oldest_kept_ = oldest_kept;
  }

  bool kept_any() const { return oldest_kept_ != kKeepNone; }

 private:
  static constexpr double kScarce = 1.0 / 3;

  double heap_bytes_;
  unsigned ms_per_free_mib_;
  double free_bytes_;
  std::uint64_t oldest_kept_ = kKeepNone;
  std::uint64_t latest_use_ = 1;  // the stamp of one that was used just before this collection
  std::atomic<std::uint64_t> clock_ = 1;
};

}  // namespace tessera::internals
