#pragma once

#include <condition_variable>

#include <tessera/experiments/run/run.hpp>

namespace tessera::experiments {

/// The threads of a run. Thread t owns shards t, t + threads and so on, and steps them in turn. The
/// shards and their data live as long as the crew does.
class Crew {
 public:
  using Progress = std::function<void(double)>;

  Crew(Heap& heap, workloads::Workload& workload, const RunPlan& plan)
      : heap_{heap}, workload_{workload}, plan_{plan}, members_(plan.threads) {}

  /// Waits for all the threads. If one throws, the others stop early and this throws the same.
  void run(const Progress& on_progress);

  void check(Mutator& m) const;
  std::uint64_t checksum() const;
  std::size_t allocated_bytes() const;
  Sharing sharing() const;

  /// Under a rate: the steps that were due when the time ran out, and had not begun.
  std::uint64_t unserved_steps() const { return unserved_steps_; }

 private:
  /// A run with no steady window is measuring from the start.
  enum class Phase : std::uint8_t { building, warming, measuring, over, failed };

  struct alignas(kCacheLine) Member {
    std::vector<std::unique_ptr<workloads::Shard>> shards;
    std::uint64_t checksum = 0;
    std::size_t allocated_bytes = 0;
    Sharing sharing;
    std::atomic<std::uint64_t> steps_begun = 0;
  };

  void conduct(const Progress& on_progress);
  void await_arrivals(unsigned count, Duration at_most, const Progress& on_progress);
  void enter(Phase phase);

  void work(unsigned thread);
  void take_steps(Mutator& m, unsigned thread);
  void take_recorded_steps(Mutator& m, unsigned thread);
  Clock::time_point await_turn(Mutator& m, std::uint64_t place) const;
  void arrive_and_outwait(Mutator& m, Phase phase);

  Phase phase() const { return phase_.load(std::memory_order_relaxed); }
  std::uint64_t steps_begun() const;
  double progress() const;

  Heap& heap_;
  workloads::Workload& workload_;
  const RunPlan& plan_;
  std::vector<Member> members_;
  std::uint64_t unserved_steps_ = 0;

  std::mutex mutex_;  // for changing the rest
  std::condition_variable phase_changed_;
  std::condition_variable arrived_;
  std::atomic<Phase> phase_ = plan_.is_steady() ? Phase::building : Phase::measuring;
  unsigned arrivals_ = 0;  // each thread arrives when it has built its data, and after its steps
  Clock::time_point schedule_start_ = Clock::now();
};

}  // namespace tessera::experiments
