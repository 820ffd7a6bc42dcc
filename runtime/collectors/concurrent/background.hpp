#pragma once

#include <tessera/runtime/collectors/concurrent/evacuation_cycle.hpp>
#include <tessera/runtime/collectors/toolkit/workers/collector_thread.hpp>
#include <tessera/runtime/options/cpu_limits.hpp>

namespace tessera::internals::concurrent {

/// The thread that advances evacuations on the cores that the program leaves spare.
///
/// With none spare it only watches, since one more runnable thread would cost some mutator a whole
/// time slice. Assists then do the work, and it takes a turn only if they have stopped.
class Background {
 public:
  /// `turn(self, stop, helpers)` is false if there was nothing to do.
  using Turn = std::function<bool(MutatorState&, const WorkPool::Stop&, unsigned)>;

  Background(Toolkit& toolkit, const EvacuationCycle& evacuation, Turn turn)
      : toolkit_{toolkit}, evacuation_{evacuation}, turn_{std::move(turn)} {}

  void start() {
    thread_.start("the evacuation thread", [this] {
      while (thread_.sleep()) serve();
    });
  }
  void wake() { thread_.wake(); }
  void stop() { thread_.stop(); }

 private:
  static constexpr std::chrono::microseconds kTurn{100};
  static constexpr std::chrono::microseconds kRest{250};
  static constexpr unsigned kMostIdleRests = 16;

  void serve() {
    Duration seen = evacuation_.work_done();
    for (unsigned idle_rests = 0; evacuation_.stage() != Stage::idle && !thread_.is_stopping();) {
      const unsigned spare = spare_cores();
      const Duration done = evacuation_.work_done();
      if (std::exchange(seen, done) != done) idle_rests = 0;
      const auto must_stop = [&, end = Clock::now() + kTurn] {
        return thread_.self().is_asked() || Clock::now() >= end;
      };
      if (spare == 0 && ++idle_rests <= kMostIdleRests) {
        thread_.sleep(kRest);
      } else if (!turn_(thread_.self(), must_stop, std::max(spare, 1U) - 1)) {
        thread_.sleep(kTurn);
      }
    }
  }

  // A mutator that has been woken counts as safe until it runs, and may be queued on this core.
  unsigned spare_cores() {
    Safepoints& safepoints = toolkit_.world.safepoints();
    const SafeScope safe{safepoints, thread_.self()};
    std::this_thread::yield();
    const unsigned busy = safepoints.count_running(cores_);
    return std::min(cores_ - busy, (toolkit_.options.gc_workers + 1) / 2);
  }

  Toolkit& toolkit_;
  const EvacuationCycle& evacuation_;
  Turn turn_;
  unsigned cores_ = available_cores(toolkit_.options.cpus);
  CollectorThread thread_{toolkit_.world, "evacuation"};
};

}  // namespace tessera::internals::concurrent
