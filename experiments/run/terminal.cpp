#include <fmt/format.h>
#include <fmt/ranges.h>

#include <tessera/experiments/analysis/summary_output.hpp>
#include <tessera/experiments/run/known_checksums.hpp>
#include <tessera/experiments/run/terminal.hpp>
#include <tessera/runtime/collectors/policy/policies.hpp>
#include <tessera/runtime/collectors/registry.hpp>
#include <tessera/runtime/events/log/json.hpp>
#include <tessera/runtime/options/barrier_kind.hpp>

namespace tessera::experiments {
namespace {

std::string_view verdict(const RunResult& result) {
  const auto known = known_checksum(result.plan);
  if (!known) return result.plan.workload->has_java_twin ? "(none on record)" : "(checks itself)";
  return *known == result.checksum ? "ok" : "WRONG";
}

/// Those that are not the collector's defaults, and that the table does not show.
std::string unusual_options(const HeapOptions& options) {
  const Json usual = options_json(Configuration{
      {.size = options.size,
       .region_size = options.region_size,
       .collector = options.collector,
       .gc_workers = options.gc_workers,
       .events = options.events,
       .read_environment = false}}.options);
  const Json given = options_json(options);
  std::string text;
  for (const auto& item : given.items()) {
    if (item.value() != usual[item.key()])
      text += fmt::format(", {} {}", item.key(), to_text(item.value()));
  }
  return text;
}

std::string listed(const Figures& figures) {
  std::vector<std::string> items;
  for (const auto& [name, value] : figures) {
    const bool is_size = name.ends_with("_bytes") && value >= 0;
    items.push_back(is_size
                        ? fmt::format("{} {}", name, format_size(static_cast<std::size_t>(value)))
                        : fmt::format("{} {:g}", name, value));
  }
  return fmt::format("{}", fmt::join(items, ", "));
}

Table times_table(std::span<const RunResult> results) {
  Table table{{{"", "wall s", "cpu s", "paused s", "pauses", "pause p99 ms", "pause max",
                "stall max", "step max"}}};
  for (const RunResult& r : results) {
    table.rows.push_back({r.plan.workload->name, rounded(r.wall_s), rounded(r.cpu_s),
                          rounded(r.pauses.total / 1e3), r.pauses.count,
                          percentile_text(r.pauses.p99, static_cast<double>(r.pauses.count), 0.99),
                          rounded(r.pauses.max), rounded(r.stalls.max), rounded(r.steps.max)});
  }
  return table;
}

Table heap_table(std::span<const RunResult> results) {
  Table table{{{"", "heap", "regions", "live", "young", "mixed", "full", "cycles", "checksum"}}};
  for (const RunResult& r : results) {
    table.rows.push_back({r.plan.workload->name, format_size(r.plan.heap.size),
                          format_size(r.plan.heap.region_size), format_size(r.live_bytes),
                          r.count(PauseKind::young), r.count(PauseKind::mixed),
                          r.count(PauseKind::full), r.mark_cycles,
                          fmt::format("{:016x} {}", r.checksum, verdict(r))});
  }
  return table;
}

std::string latency_text(const RunResult& result) {
  return fmt::format("{}\n{} steps a second, {}. Least mutator utilisation: {}.\n",
                     latency_table(result).aligned(),
                     rounded(static_cast<double>(result.steps.count) / result.wall_s),
                     result.plan.rate != 0 ? "each timed from when it was due" : "back to back",
                     utilisation_text(result));
}

template <class Kind>
std::string catalogue_of(std::string_view heading) {
  std::string text = fmt::format("\n{}:\n", heading);
  for (const Kind& kind : Catalogue<Kind>::all())
    text += fmt::format("  {:13} {}\n", kind.name, kind.summary);
  return text;
}

}  // namespace

std::string result_table(std::span<const RunResult> results) {
  const RunPlan& plan = results.front().plan;
  std::string text = fmt::format("{}: {}, {}, {}, seed {}{}\n\n", plan.heap.collector,
                                 counted(plan.threads, "thread"), counted(plan.shards, "shard"),
                                 counted(plan.heap.gc_workers, "GC worker"), plan.seed,
                                 unusual_options(plan.heap));
  text += times_table(results).aligned() + '\n' + heap_table(results).aligned();
  if (results.size() == 1) text += '\n' + latency_text(results.front());
  if (text.find("* ") != std::string::npos) text += fmt::format("\n{}\n", kTooFewNote);

  std::string notes;
  for (const RunResult& r : results) {
    const std::string name = printable(std::string{r.plan.workload->name}) + ' ';
    if (r.unserved_steps > r.plan.threads + r.steps.count / 1000) {
      notes += fmt::format("{:10}{} steps were due and never began, so the latencies are too low\n",
                           name, r.unserved_steps);
    }
    if (r.plan.workload->recorded && r.plan.rate == 0) {
      notes += fmt::format(
          "{:10}a replay has none of the program's computation, so it allocates "
          "far faster; --rate paces it\n",
          name);
    }
    if (r.count(PauseKind::counting) != 0)
      notes +=
          fmt::format("{:10}{}\n", name, counted(r.count(PauseKind::counting), "counting pause"));
    if (r.evacuations.count != 0) notes += fmt::format("{:10}{}\n", name, evacuations_text(r));
    if (r.across_nodes) notes += fmt::format("{:10}{}\n", name, node_traffic_text(*r.across_nodes));
    if (r.cpu_times.is_starved()) {
      notes += fmt::format("{:10}it was starved: {} s of CPU time went to others, or to a quota\n",
                           name, rounded(r.cpu_times.lost()));
    }
    if (r.finalizers.queued != 0)
      notes += fmt::format("{:10}{} finalizers queued, {} run\n", name, r.finalizers.queued,
                           r.finalizers.run);
    if (r.classes.loaded != 0)
      notes += fmt::format("{:10}{} classes loaded, {} unloaded\n", name, r.classes.loaded,
                           r.classes.unloaded);
    for (const Figures* figures : {&r.figures, &r.collector_figures}) {
      if (!figures->empty()) notes += fmt::format("{:10}{}\n", name, listed(*figures));
    }
  }
  return notes.empty() ? text : text + '\n' + notes;
}

std::string catalogue() {
  std::string text = "Workloads, with their heaps at 64 shards:\n";
  for (const auto* kind : workloads::workload_kinds()) {
    text += fmt::format("  {:10}{:>8}  {}\n", kind->name, format_size(kind->heap_at_64_shards),
                        kind->stresses);
  }
  text += catalogue_of<CollectorKind>("Collectors");
  text += catalogue_of<BarrierKind>("Write barriers");
  policy::for_each_interface([&]<class Interface>() {
    text +=
        catalogue_of<policy::Kind<Interface>>(fmt::format("Policies for --{}", Interface::kFlag));
  });
  return text;
}

}  // namespace tessera::experiments
