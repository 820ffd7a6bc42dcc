#pragma once

#include <functional>

#include <tessera/workloads/workload.hpp>

namespace tessera::experiments {

/// Everything that decides a run.
struct RunPlan {
  const workloads::WorkloadKind* workload = nullptr;
  unsigned threads = 0;
  unsigned shards = 0;
  std::uint64_t seed = 1;
  HeapOptions heap{.size = 0};
};

/// Percentiles by nearest rank, in milliseconds. All are zero if there are no samples.
struct Distribution {
  std::size_t count = 0;
  double total = 0, p50 = 0, p99 = 0, p999 = 0, max = 0;

  static Distribution of(std::vector<Duration> samples);
};

struct RunResult {
  RunPlan plan;
  std::uint64_t checksum = 0;
  double wall_s = 0;
  double cpu_s = 0;
  Distribution steps, pauses, stalls;
  std::array<std::size_t, kPauseKindNames.size()> pauses_by_kind{};
  std::size_t mark_cycles = 0;
  double final_collection_ms = 0;
  std::size_t live_bytes = 0;
  std::size_t allocated_bytes = 0;  // by the threads that run the shards, as is the next
  Sharing sharing;
  std::optional<std::size_t> native_bytes;
  FinalizerCounts finalizers;
  ClassCounts classes;
  Figures figures;
  Figures collector_figures;  // each as the last pause that had it left it
  bool event_log_is_complete = true;

  double per_mib(std::uint64_t total) const {
    return static_cast<double>(total * 1_MiB) /
           static_cast<double>(std::max<std::size_t>(allocated_bytes, 1));
  }

  std::size_t count(PauseKind kind) const {
    return pauses_by_kind.at(static_cast<std::size_t>(kind));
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
