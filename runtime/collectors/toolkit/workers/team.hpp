#pragma once

#include <algorithm>
#include <optional>

#include <tessera/runtime/collectors/toolkit/workers/work_pool.hpp>
#include <tessera/runtime/collectors/toolkit/workers/worker_pool.hpp>
#include <tessera/runtime/world/pause.hpp>

namespace tessera::internals {

/// Lets workers claim the numbers below a count, each once and in order.
class Claimer {
 public:
  explicit Claimer(std::size_t count) : count_{count} {}

  std::optional<std::size_t> claim() {
    const std::size_t number = next_.fetch_add(1, std::memory_order_relaxed);
    return number < count_ ? std::optional{number} : std::nullopt;
  }

  template <class Work>
  void claim_each(Work&& work) {
    while (const auto number = claim()) work(*number);
  }

 private:
  std::size_t count_;
  std::atomic<std::size_t> next_ = 0;
};

/// The workers of one pause: its own thread, stopped threads that volunteer, and the pool for the
/// rest. It records each phase, and what each worker did.
class Team {
 public:
  Team(Pause& pause, WorkerPool& pool, unsigned size);

  Pause& pause() const { return pause_; }
  unsigned size() const { return static_cast<unsigned>(efforts_.size()); }
  WorkerRecord& record(unsigned worker) const { return pause_.record().workers[worker]; }

  /// Runs `work(worker)` on each worker that comes. Returns how long the phase took.
  Duration run(std::string_view phase, const std::function<void(unsigned)>& work) const {
    return run_some(phase, size(), work);
  }

  /// Ends a worker's part in a traversal.
  const WorkPool::Tally& account(unsigned worker, WorkPool::Deque& deque) const;

  /// Runs `work(worker, i)` for each i below `count`. Fewer than `grain` are not worth a worker.
  template <class Work>
  Duration for_each(std::string_view phase, std::size_t count, Work&& work,
                    std::size_t grain = 1) const {
    return for_each_range(phase, count, grain,
                          [&](unsigned worker, std::size_t i, std::size_t end) {
                            for (; i < end; ++i) work(worker, i);
                          });
  }

 private:
  /// One worker's part in the phase under way.
  struct alignas(kCacheLine) Effort {
    std::optional<Duration> late;  // empty if it never came
    Duration elapsed{};
    Duration longest_piece{};
    WorkPool::Tally tally;
  };

  Duration for_each_range(
      std::string_view phase, std::size_t count, std::size_t grain,
      const std::function<void(unsigned, std::size_t, std::size_t)>& work) const;
  Duration run_some(std::string_view phase, unsigned workers,
                    const std::function<void(unsigned)>& work) const;
  void sum_up(PhaseRecord& phase) const;

  Pause& pause_;
  WorkerPool& pool_;
  mutable std::vector<Effort> efforts_;
};

}  // namespace tessera::internals
