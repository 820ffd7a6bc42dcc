#pragma once

#include <tessera/experiments/lab/results/results.hpp>
#include <tessera/experiments/lab/sweep/plan_reader.hpp>
#include <tessera/tests/experiments/lab/workbench.hpp>

namespace tessera::test {

/// Makes the folder "s", whose results a test invents.
class MadeUpSweep : public Workbench {
 protected:
  using Invent = std::function<Json(const experiments::Settings& cell, double round)>;

  /// A result of 100 steps in this time, with this p99 for its pauses and its steps.
  static Json run_of(double seconds, double p99_ms = 1) {
    const Json times{{"count", 1000}, {"total", 1},         {"p50", p99_ms / 2},
                     {"p99", p99_ms}, {"p999", 2 * p99_ms}, {"max", 3 * p99_ms}};
    return {{"wall_s", seconds},           {"cpu_s", seconds},
            {"throughput", 100 / seconds}, {"throughput_unit", "steps/s"},
            {"pause_ms", times},           {"step_ms", times}};
  }

  /// A null result ran out of memory.
  experiments::Results invent(const std::string& plan, const Invent& result_of,
                              const Machine& machine = {.cpu = "Abacus",
                                                        .governor = "performance"}) const {
    using namespace experiments;
    write("plan.toml", plan);
    const SweepFolder folder{file("s"), plan_from(entries_for_target(file("plan.toml")))};
    const Schedule& schedule = folder.schedule();
    for (std::size_t job = 0; job < schedule.jobs.size(); ++job) {
      const Json result =
          result_of(schedule.cell_of(job).planned, static_cast<double>(schedule.rounds[job]));
      folder.add({schedule.id,
                  job,
                  {},
                  machine_json(machine),
                  result.is_null() ? Trial{Status::out_of_memory} : Trial{.result = result}});
    }
    return Results{folder};
  }

  /// As at the end of a sweep.
  std::string printed() const { return succeed("tessera merge s /dev/null").out; }
};

}  // namespace tessera::test
