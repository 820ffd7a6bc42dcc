#pragma once

#include <tessera/runtime/events/records.hpp>

namespace tessera::internals {

/// How well a pause used its workers, and how many more it could use. The time to reach the
/// safepoint and any verification are left out.
struct Parallelism {
  std::size_t workers_asked = 0;
  std::size_t workers_came = 0;
  Duration work{};           // of all threads, with the serial part and without waiting
  Duration critical_path{};  // what it would take with any number of workers
  Duration serial{};
  std::size_t steals = 0;

  static Parallelism of(const PauseRecord& pause) {
    Parallelism sum{.workers_asked = pause.workers.size(),
                    .serial = pause.duration - pause.time_to_safepoint};
    for (const WorkerRecord& worker : pause.workers) {
      sum.workers_came += worker.came ? 1 : 0;
      sum.steals += worker.steals;
    }
    for (const PhaseRecord& phase : pause.phases) {
      if (phase.parallel || phase.name == "verify") sum.serial -= phase.duration;
      if (!phase.parallel) continue;
      sum.work += phase.parallel->work;
      sum.critical_path += phase.parallel->critical_path;
    }
    sum.work += sum.serial;
    sum.critical_path += sum.serial;
    return sum;
  }
};

}  // namespace tessera::internals
