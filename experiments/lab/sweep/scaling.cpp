#include <fmt/format.h>

#include <tessera/experiments/lab/sweep/scaling.hpp>
#include <tessera/regions/memory/reservation.hpp>
#include <tessera/runtime/options/cpu_limits.hpp>
#include <tessera/runtime/options/memory_limits.hpp>

namespace tessera::experiments {
namespace {

std::vector<std::size_t> core_counts(const Plan& plan, unsigned at_hand) {
  std::vector<std::size_t> counts;
  for (const std::string& given : plan.values_of("cores")) counts.push_back(std::stoul(given));
  std::ranges::sort(counts);
  if (!counts.empty()) return counts;
  for (std::size_t cores = 1; cores < at_hand; cores *= 2) counts.push_back(cores);
  counts.push_back(at_hand);
  return counts;
}

/// The heap follows the shards, and with one for each thread it would be collected all the time.
/// So each core gets eight, or as many as the memory allows. A trace's are whole programs.
std::size_t default_shards(const Plan& plan, std::size_t cores, std::size_t largest_heap) {
  if (!plan.subject.traces.empty()) return cores;
  std::size_t each = 8;
  if (plan.subject.program.empty()) {
    for (const std::string& workload : plan.values_of("workload")) {
      const std::size_t per_shard =
          plan.subject.run_plan({{"workload", workload}, {"threads", "1"}}).heap.size / 64;
      each = std::clamp<std::size_t>(largest_heap / (per_shard * cores), 1, each);
    }
  }
  return std::max<std::size_t>(each * cores, 64);
}

/// A workload's own steps take a thread milliseconds when they are shared among many. A duration
/// gives each as much to do on any number of cores. One of zero asks for those steps after all.
void measure_by_the_clock(Plan& plan) {
  if (!plan.subject.program.empty()) return;
  if (plan.values_of("duration") == std::vector<std::string>{"0s"})
    return plan.set_axis("duration", {});
  if (plan.values_of("duration").empty()) plan.set_axis("duration", {"2s"});
  if (plan.values_of("warmup").empty()) plan.set_axis("warmup", {"1s"});
}

}  // namespace

ScalingMachine ScalingMachine::at_hand() {
  return {available_cores(), std::min(available_memory(), Reservation::kLargestHeap) / 2};
}

Plan scaling_plan(Plan plan, ScalingMachine machine) {
  if (!plan.values_of("threads").empty() || !plan.ties.empty() ||
      plan.values_of("shards").size() > 1 || plan.values_of("heap").size() > 1) {
    throw ConfigurationError{
        "scale sets the threads itself, and takes no tie, and one heap and one "
        "number of shards; --cores chooses where it measures"};
  }
  const std::vector<std::size_t> counts = core_counts(plan, machine.cores);
  const std::size_t most = counts.back();
  measure_by_the_clock(plan);
  const Settings given = plan.points().front();
  // A trace brings its own threads, and its shards are whole copies of a program.
  const bool has_traces = !plan.subject.traces.empty();
  const std::size_t shards = given.contains("shards")
                                 ? std::stoul(given.at("shards"))
                                 : default_shards(plan, most, machine.largest_heap);
  if (shards < most && !has_traces)
    throw ConfigurationError{fmt::format("{} cores need as many shards", most)};
  const auto takes = [&](const char* flag) {
    return plan.subject.program.empty() || plan.subject.mentions(flag);
  };

  std::map<std::string, std::vector<std::string>> columns;
  for (const bool grows : {false, true}) {
    if (grows && (!takes("shards") || counts.size() == 1 || shards < most)) break;
    for (const std::size_t cores : counts) {
      const std::size_t own_shards = grows ? shards * cores / most : shards;
      columns["data"].emplace_back(grows ? "growing" : "fixed");
      columns["cores"].push_back(std::to_string(cores));
      if (takes("threads") && !has_traces) columns["threads"].push_back(std::to_string(cores));
      if (takes("shards")) columns["shards"].push_back(std::to_string(own_shards));
      if (!given.contains("heap") || is_relative_heap(given.at("heap"))) continue;
      const auto heap = static_cast<std::size_t>(*magnitude(given.at("heap")));
      columns["heap"].push_back(size_text(align_up(heap / shards * own_shards, 1_MiB)));
    }
  }
  if (plan.baseline && columns.contains(plan.baseline->flag))
    throw ConfigurationError{"scale sets that axis itself, so it cannot have the baseline"};
  plan.ties.emplace_back();
  for (const auto& [flag, values] : columns) {
    plan.set_axis(flag, values);
    plan.ties.back().push_back(flag);
  }
  return plan;
}

}  // namespace tessera::experiments
