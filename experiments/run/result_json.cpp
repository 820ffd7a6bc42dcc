#include <fmt/format.h>

#include <tessera/experiments/analysis/summary_output.hpp>
#include <tessera/experiments/run/result_json.hpp>
#include <tessera/runtime/events/log/json.hpp>

namespace tessera::experiments {
namespace {

Json run_json(const RunResult& result) {
  const RunPlan& plan = result.plan;
  Json options{{"workload", plan.workload->name},
               {"threads", plan.threads},
               {"shards", plan.shards},
               {"seed", plan.seed},
               {"warmup_ms", in_milliseconds(plan.warmup)},
               {"duration_ms", in_milliseconds(plan.duration)},
               {"rate", plan.rate}};
  options.update(options_json(plan.heap));
  Json json{{"format", "tessera-run"},
            {"format_version", kResultFormatVersion},
            {"workload", plan.workload->name},
            {"checksum", fmt::format("{:016x}", result.checksum)}};
  json.update(summary_json(result));
  json.update(
      {{"unserved_steps", result.unserved_steps},
       {"final_collection_ms", result.final_collection_ms},
       {"live_bytes", result.live_bytes},
       {"allocated_bytes", result.allocated_bytes},
       {"per_mib",
        {{"locks", result.per_mib(result.sharing.locks)},
         {"shared_atomics", result.per_mib(result.sharing.atomics)}}},
       {"finalizers", {{"queued", result.finalizers.queued}, {"run", result.finalizers.run}}},
       {"classes", {{"loaded", result.classes.loaded}, {"unloaded", result.classes.unloaded}}},
       {"figures", figures_json(result.figures)},
       {"contention", contention_json(result.cpu_times)},
       {"native_bytes", result.native_bytes ? Json(*result.native_bytes) : Json{}},
       {"options", options},
       {"machine", machine_json(Machine::describe())},
       {"build", build_json()},
       {"version", TESSERA_VERSION}});
  return json;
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
