#include <fmt/core.h>

#include <tessera/experiments/machine.hpp>
#include <tessera/experiments/result_json.hpp>
#include <tessera/runtime/events/json.hpp>

namespace tessera::experiments {
namespace {

Json distribution_json(const Distribution& d) {
  return {{"count", d.count}, {"total", d.total}, {"p50", d.p50},
          {"p99", d.p99},     {"p999", d.p999},   {"max", d.max}};
}

Json machine_json() {
  const Machine machine = Machine::describe();
  return {{"cpu", machine.cpu},
          {"cores", machine.cores},
          {"memory_bytes", machine.memory_bytes},
          {"system", machine.system},
          {"huge_pages", machine.huge_pages},
          {"compiler", machine.compiler}};
}

Json run_json(const RunResult& result) {
  const RunPlan& plan = result.plan;
  Json options{{"workload", plan.workload->name},
               {"threads", plan.threads},
               {"shards", plan.shards},
               {"seed", plan.seed}};
  options.update(options_json(plan.heap));
  return {{"format", "tessera-run"},
          {"format_version", kResultFormatVersion},
          {"workload", plan.workload->name},
          {"checksum", fmt::format("{:016x}", result.checksum)},
          {"wall_s", result.wall_s},
          {"cpu_s", result.cpu_s},
          {"step_ms", distribution_json(result.steps)},
          {"pause_ms", distribution_json(result.pauses)},
          {"stall_ms", distribution_json(result.stalls)},
          {"collections",
           {{"young", result.count(PauseKind::young)},
            {"mixed", result.count(PauseKind::mixed)},
            {"counting", result.count(PauseKind::counting)},
            {"full", result.count(PauseKind::full)},
            {"mark_cycles", result.mark_cycles}}},
          {"final_collection_ms", result.final_collection_ms},
          {"live_bytes", result.live_bytes},
          {"allocated_bytes", result.allocated_bytes},
          {"per_mib",
           {{"locks", result.per_mib(result.sharing.locks)},
            {"shared_atomics", result.per_mib(result.sharing.atomics)}}},
          {"finalizers", {{"queued", result.finalizers.queued}, {"run", result.finalizers.run}}},
          {"classes", {{"loaded", result.classes.loaded}, {"unloaded", result.classes.unloaded}}},
          {"figures", figures_json(result.figures)},
          {"collector_figures", figures_json(result.collector_figures)},
          {"native_bytes", result.native_bytes ? Json(*result.native_bytes) : Json{}},
          {"options", options},
          {"machine", machine_json()},
          {"version", TESSERA_VERSION}};
}

}  // namespace

std::string result_json(const RunResult& result) { return to_text(run_json(result), 2); }

std::string suite_json(std::span<const RunResult> results) {
  Json runs = Json::array();
  for (const RunResult& result : results) runs.push_back(run_json(result));
  return to_text(
      {{"format", "tessera-suite"}, {"format_version", kResultFormatVersion}, {"runs", runs}}, 2);
}

}  // namespace tessera::experiments
