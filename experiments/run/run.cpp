#include <ctime>

#include <fmt/format.h>

#include <tessera/experiments/io/table.hpp>
#include <tessera/experiments/run/crew.hpp>
#include <tessera/experiments/run/native_memory.hpp>
#include <tessera/experiments/run/run.hpp>
#include <tessera/runtime/collectors/registry.hpp>
#include <tessera/runtime/options/cpu_limits.hpp>
#include <tessera/runtime/options/memory_limits.hpp>
#include <tessera/runtime/options/quantities.hpp>

namespace tessera::experiments {
namespace {

std::size_t default_heap_size(const RunPlan& plan) {
  HeapOptions roomy = plan.heap;
  roomy.size = std::min(Reservation::total_size() - Reservation::kUnit, available_memory() / 4 * 3);
  roomy.pretouch = false;
  const Properties collector = Configuration{roomy}.properties;
  if (!collector.reclaims && plan.heap.pretouch)
    throw ConfigurationError{
        "with no collector the default heap is most of the machine's memory, so --pretouch needs "
        "--heap"};
  if (!collector.reclaims) return roomy.size;

  const std::size_t at_64 = plan.workload->heap_at_64_shards;
  // A few shards stray further from their average size than many do.
  const std::size_t for_data =
      std::max(at_64 / 64 * plan.shards,
               plan.workload->recorded ? 0 : at_64 / 16 + at_64 / 128 * plan.shards);
  const double factor = collector.heap_factor * (kReferenceBits == 32 ? 1 : 1.5);
  const std::size_t for_threads = std::size_t{plan.threads} * 64_KiB;
  const std::size_t for_regions =
      24 * std::min(plan.heap.region_size, RegionGeometry::kMaxRegionSize);
  return align_up(std::max({static_cast<std::size_t>(static_cast<double>(for_data) * factor),
                            for_threads, for_regions, plan.heap.initial_size}),
                  1_MiB);
}

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

void summarize(const History& history, Window whole, RunResult& result) {
  const HeapOptions& heap = result.plan.heap;
  static_cast<Summary&>(result) = {
      history, whole.within_marks(history), {heap.size, heap.region_size, heap.gc_workers}};
  for (const PauseRecord& pause : history.pauses) {
    if (pause.kind == PauseKind::full) result.live_bytes = pause.live_bytes;
  }
}

HeapOptions titled_options(const RunPlan& plan) {
  HeapOptions options = plan.heap;
  options.title = fmt::format("{}, with {} and {}", plan.workload->name,
                              counted(plan.threads, "thread"), counted(plan.shards, "shard"));
  if (plan.rate != 0) options.title += fmt::format(", at {} steps a second", plan.rate);
  return options;
}

void choose_recorded_threads(RunPlan& plan, unsigned own) {
  plan.shards = std::max(plan.shards, 1U);
  const unsigned threads = own * plan.shards;
  if (plan.threads != 0 && plan.threads != threads) {
    throw ConfigurationError{fmt::format(
        "a trace runs on the program's own {}, so leave out --threads; --shards runs more copies",
        counted(own, "thread"))};
  }
  if (threads > kMaxThreads) {
    throw ConfigurationError{fmt::format("{} copies of {} are over the limit of {} threads",
                                         plan.shards, counted(own, "thread"), kMaxThreads)};
  }
  plan.threads = threads;
}

void choose_threads(RunPlan& plan) {
  if (plan.workload->recorded)
    return choose_recorded_threads(plan, plan.workload->recorded->threads);
  if (plan.threads == 0) {
    const unsigned wanted = plan.workload->threads;
    plan.threads = std::min(wanted != 0 ? wanted : available_cores(plan.heap.cpus),
                            plan.shards != 0 ? plan.shards : kMaxThreads);
  }
  if (plan.shards == 0) plan.shards = std::max(64U, plan.threads);
  if (plan.threads > plan.shards) {
    throw ConfigurationError{fmt::format("{} threads are more than the {} shards; each needs one",
                                         plan.threads, plan.shards)};
  }
}

}  // namespace

RunPlan complete(RunPlan plan) {
  choose_threads(plan);
  if (plan.heap.size == 0) plan.heap.size = default_heap_size(plan);
  plan.heap = Configuration{plan.heap}.options;
  return plan;
}

RunResult run(const RunPlan& plan, const std::function<void(double)>& on_progress) {
  const Properties collector = Configuration{plan.heap}.properties;
  if (collector.evacuates_concurrently && !plan.workload->has_load_barrier)
    throw ConfigurationError{"this build of the workload has no load barrier"};
  const WorkerLimit worker_limit{plan.heap.gc_workers};
  const std::vector<unsigned> cpus =
      plan.heap.cpus.empty() ? own_cpus() : parse_cpu_list(plan.heap.cpus);
  Heap heap{titled_options(plan)};
  const Recorder recorder{heap.events()};
  Mutator m{heap, "main"};
  RunResult result;
  result.plan = plan;

  const CpuTimes times_before = CpuTimes::read(cpus);
  const double cpu_start = cpu_seconds();
  const auto start = Clock::now();
  const auto workload = plan.workload->make(m, plan.shards);
  Crew crew{heap, *workload, plan};
  m.blocking([&] { crew.run(on_progress); });
  result.checksum = crew.checksum() + workload->shared_checksum(m);
  if (!plan.is_steady()) heap.end_measurement();
  const auto end = Clock::now();
  const double cpu_s = cpu_seconds() - cpu_start;
  result.native_bytes = native_bytes();
  result.cpu_times = CpuTimes::read(cpus).since(times_before);

  const auto final_start = Clock::now();
  m.collect();
  result.final_collection_ms = in_milliseconds(Clock::now() - final_start);

  wait_for_finalizers(m);
  result.checksum += workload->final_checksum();
  if (collector.traces) {  // these checks expect all garbage to be gone
    crew.check(m);
    workload->check(heap);
  }
  if (!collector.reclaims) result.live_bytes = heap.memory().used;
  result.finalizers = heap.finalizers();
  result.classes = heap.classes();
  result.figures = workload->figures();
  result.allocated_bytes = crew.allocated_bytes();
  result.sharing = crew.sharing();
  result.unserved_steps = crew.unserved_steps();
  result.event_log_is_complete = heap.event_log_is_complete();
  summarize(recorder.history(), {start, end}, result);
  if (!plan.is_steady()) result.cpu_s = cpu_s;
  return result;
}

}  // namespace tessera::experiments
