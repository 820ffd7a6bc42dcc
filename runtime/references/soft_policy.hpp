#pragma once

#include <atomic>
#include <cstdint>
#include <limits>

namespace tessera {

/// Decides which soft references a trace keeps: those last used at its cutoff or later. Times are
/// in microseconds, on a clock that moves only at collections, so that using one is cheap.
class SoftPolicy {
 public:
  static constexpr std::uint64_t kKeepAll = 0;
  static constexpr std::uint64_t kKeepNone = std::numeric_limits<std::uint64_t>::max();

  SoftPolicy(double heap_bytes, unsigned ms_per_free_mib)
      : heap_bytes_{heap_bytes}, ms_per_free_mib_{ms_per_free_mib}, free_bytes_{heap_bytes} {}

  std::uint64_t clock() const { return clock_.load(std::memory_order_relaxed); }
  void tick(std::uint64_t now);

  /// For a trace of the whole heap. Each free MiB allows some idleness, as in HotSpot. That alone
  /// would hardly clear any before the heap is full, and then all at once. So when the last trace
  /// left little free, the older half of the time that the kept references span goes too.
  std::uint64_t cutoff() const;

  /// `oldest_kept` is kKeepNone if the trace kept no soft reference.
  void after_trace(double free_bytes, std::uint64_t oldest_kept);
  bool kept_any() const { return oldest_kept_ != kKeepNone; }

 private:
  double heap_bytes_;
  unsigned ms_per_free_mib_;
  double free_bytes_;
  std::uint64_t oldest_kept_ = kKeepNone;
  std::uint64_t latest_use_ = 1;  // the stamp of one that was used just before this collection
  std::atomic<std::uint64_t> clock_ = 1;
};

}  // namespace tessera
