#pragma once

#include <tessera/experiments/run.hpp>

namespace tessera::experiments {

/// The threads of a run. Thread t owns shards t, t + threads and so on, and steps them in turn. The
/// shards and their data live as long as the crew does.
class Crew {
 public:
  Crew(Heap& heap, workloads::Workload& workload, const RunPlan& plan)
      : heap_{heap}, workload_{workload}, plan_{plan}, members_(plan.threads) {}

  /// Waits for all the threads. If one throws, the others stop early and this throws the same.
  void run(const std::function<void(double)>& on_progress);

  void check(Mutator& m) const;
  std::uint64_t checksum() const;
  std::vector<Duration> step_times() const;
  std::size_t allocated_bytes() const;
  Sharing sharing() const;

 private:
  struct alignas(kCacheLine) Member {
    std::vector<std::unique_ptr<workloads::Shard>> shards;
    std::vector<Duration> step_times;
    std::uint64_t checksum = 0;
    std::size_t allocated_bytes = 0;
    Sharing sharing;
    std::atomic<unsigned> rounds = 0;
  };

  void work(unsigned thread);
  double progress() const;

  Heap& heap_;
  workloads::Workload& workload_;
  const RunPlan& plan_;
  std::vector<Member> members_;
  std::atomic<bool> has_failed_ = false;
};

}  // namespace tessera::experiments
