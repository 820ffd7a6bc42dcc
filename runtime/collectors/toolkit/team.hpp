#pragma once

#include <tessera/runtime/collectors/toolkit/worker_pool.hpp>
#include <tessera/runtime/mutators/pause.hpp>

namespace tessera {

/// Deals out the numbers below a count, each to one taker and in order.
class Dealer {
 public:
  explicit Dealer(std::size_t count) : count_{count} {}

  std::optional<std::size_t> take() {
    const std::size_t number = next_.fetch_add(1, std::memory_order_relaxed);
    return number < count_ ? std::optional{number} : std::nullopt;
  }

  template <class Work>
  void take_each(Work&& work) {
    while (const auto number = take()) work(*number);
  }

 private:
  std::size_t count_;
  std::atomic<std::size_t> next_ = 0;
};

/// The workers of one pause. It records each phase, and what each worker did.
class Team {
 public:
  Team(Pause& pause, WorkerPool& pool, unsigned size) : pause_{pause}, pool_{pool}, size_{size} {
    auto& workers = pause.record().workers;
    workers.resize(std::max<std::size_t>(workers.size(), size));
  }

  Pause& pause() const { return pause_; }
  unsigned size() const { return size_; }
  WorkerRecord& record(unsigned worker) const { return pause_.record().workers[worker]; }

  /// Runs `work(worker)` on each worker that comes. Returns how long the phase took.
  template <class Work>
  Duration run(std::string_view phase, Work&& work) const {
    return run_some(phase, size_, work);
  }

  /// Runs `work(worker, i)` for each i below `count`.
  template <class Work>
  Duration for_each(std::string_view phase, std::size_t count, Work&& work) const {
    if (count == 0) return {};
    Dealer dealer{count};
    return run_some(
        phase, static_cast<unsigned>(std::min<std::size_t>(size_, count)),
        [&](unsigned worker) { dealer.take_each([&](std::size_t i) { work(worker, i); }); });
  }

 private:
  template <class Work>
  Duration run_some(std::string_view phase, unsigned workers, const Work& work) const {
    return pause_.phase(phase, [&] {
      pool_.run(workers, [&](unsigned worker) {
        const auto start = Clock::now();
        work(worker);
        record(worker).busy += Clock::now() - start;
      });
    });
  }

  Pause& pause_;
  WorkerPool& pool_;
  unsigned size_;
};

}  // namespace tessera
