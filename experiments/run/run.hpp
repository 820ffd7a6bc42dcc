#pragma once

#include <functional>

#include <tessera/experiments/analysis/summary.hpp>
#include <tessera/experiments/run/contention.hpp>
#include <tessera/workloads/workload.hpp>

namespace tessera::experiments {

/// Everything that decides a run.
struct RunPlan {
  const workloads::WorkloadKind* workload = nullptr;
  unsigned threads = 0;
  unsigned shards = 0;
  std::uint64_t seed = 1;
  Duration warmup{};
  Duration duration{};
  std::uint64_t rate = 0;  // steps a second
  HeapOptions heap{};

  /// Whether the building of the data and the checksum are left out of the measurement.
  bool is_steady() const { return is_timed() || rate != 0; }

  /// Whether the clock decides how many steps there are, and so the checksum.
  bool is_timed() const { return warmup != Duration{} || duration != Duration{}; }
};

struct RunResult : Summary {
  RunPlan plan;
  std::uint64_t checksum = 0;
  std::uint64_t unserved_steps = 0;
  double final_collection_ms = 0;
  std::size_t live_bytes = 0;
  std::size_t allocated_bytes = 0;  // by the threads that run the shards, as is the next
  Sharing sharing;
  std::optional<std::size_t> native_bytes;
  FinalizerCounts finalizers;
  ClassCounts classes;
  Figures figures;
  CpuTimes cpu_times;
  bool event_log_is_complete = true;

  double per_mib(std::uint64_t total) const {
    return static_cast<double>(total * 1_MiB) /
           static_cast<double>(std::max<std::size_t>(allocated_bytes, 1));
  }
};

inline constexpr unsigned kMaxThreads = 4096;
inline constexpr unsigned kMaxShards = 65536;

/// Fills in whatever is zero, and checks the rest. Throws ConfigurationError.
RunPlan complete(RunPlan plan);

/// Calls `on_progress` now and then with the share that is done. Throws ConfigurationError,
/// OutOfMemory and workloads::WrongResult.
RunResult run(const RunPlan& plan, const std::function<void(double)>& on_progress = {});

}  // namespace tessera::experiments
