#include <tessera/experiments/analysis/summary.hpp>
#include <tessera/experiments/analysis/utilisation.hpp>

namespace tessera::experiments {
namespace {

class Mean {
 public:
  void add(auto value) {
    sum_ += static_cast<double>(value);
    ++count_;
  }
  double value() const { return count_ == 0 ? 0 : sum_ / count_; }
  bool is_empty() const { return count_ == 0; }

 private:
  double sum_ = 0;
  double count_ = 0;
};

std::optional<RegionUse> region_use(const History& history, Window window, HeapShape heap) {
  Mean waste, remembered, humongous, used_before, used_after, young;
  const auto add = [&](const Census& census) {
    waste.add(census.tail_waste_bytes);
    remembered.add(census.remembered_bytes);
  };
  const Census* last_before = nullptr;
  for (const Census& census : history.censuses) {
    if (census.at < window.start) last_before = &census;
    if (window.holds(census.at)) add(census);
  }
  // A pause has no census only if another was taken a moment earlier.
  if (waste.is_empty() && last_before != nullptr) add(*last_before);
  for (const PauseRecord& pause : history.pauses) {
    if (!window.holds(pause.start)) continue;
    const RegionCounts& before = pause.regions_before;
    humongous.add(before[RegionKind::humongous] * heap.region_size);
    used_before.add(pause.bytes_before(heap.region_size));
    used_after.add(pause.bytes_after(heap.region_size));
    const bool collects = pause.kind == PauseKind::young || pause.kind == PauseKind::mixed;
    if (history.evacuations.empty() ? collects : pause.kind == PauseKind::flip)
      young.add(before[RegionKind::eden] + before[RegionKind::survivor]);
  }
  if (waste.is_empty() || used_after.is_empty()) return {};
  return RegionUse{.humongous_share = humongous.value() / std::max(used_before.value(), 1.0),
                   .tail_waste_bytes = waste.value(),
                   .remembered_bytes = remembered.value(),
                   .regions_per_worker = young.value() / heap.workers,
                   .footprint_bytes = used_after.value() + remembered.value()};
}

std::optional<double> allocation_rate(const History& history, Window window) {
  std::optional<Window> span;
  double bytes = 0;
  for (const PauseRecord& pause : history.pauses) {
    if (!window.holds(pause.start)) continue;
    if (span) bytes += static_cast<double>(pause.allocated_bytes);
    span = {span ? span->start : pause.start, pause.start};
  }
  if (!span || span->length() <= Duration{}) return {};
  return bytes / in_seconds(span->length());
}

EvacuationCosts evacuation_costs(const History& history, Window window) {
  EvacuationCosts costs;
  for (const EvacuationRecord& record : history.evacuations) {
    if (!window.holds(record.start)) continue;
    ++costs.count;
    costs.heals += record.heals;
    costs.duration_ms += in_milliseconds(record.duration);
    costs.background_ms += in_milliseconds(record.background);
    costs.assists_ms += in_milliseconds(record.assists);
    costs.healing_ms += in_milliseconds(record.healing);
  }
  return costs;
}

std::optional<NodeTraffic> node_traffic(const History& history, Window window) {
  std::optional<NodeTraffic> traffic;
  for (const PauseRecord& pause : history.pauses) {
    if (!pause.counts_crossings || !window.holds(pause.start)) continue;
    NodeTraffic& sums = traffic ? *traffic : traffic.emplace();
    sums.allocated_bytes += pause.allocated_bytes;
    sums.allocated_across_bytes += pause.allocated_across_nodes_bytes;
    sums.copied_bytes += pause.copied_bytes;
    sums.copied_across_bytes += pause.copied_across_nodes_bytes;
  }
  return traffic;
}

/// The batches of a process's heaps overlap, so this is a ratio and not a sum.
double cores_in_use(const History& history, Window window) {
  Duration cpu{};
  Duration wall{};
  for (const RequestBatch& batch : history.requests) {
    if (!window.holds(batch)) continue;
    cpu += batch.cpu;
    wall += batch.duration;
  }
  return wall == Duration{} ? 0 : in_seconds(cpu) / in_seconds(wall);
}

}  // namespace

Summary::Summary(const History& history, Window window, HeapShape heap)
    : wall_s{in_seconds(window.length())},
      cpu_s{wall_s * cores_in_use(history, window)},
      steps{Distribution::of(window.requests_in(history))},
      pauses{Distribution::of(window.durations_in(history.pauses))},
      stalls{Distribution::of(window.durations_in(history.stalls))},
      safepoints{
          Distribution::of(window.durations_in(history.pauses, &PauseRecord::time_to_safepoint))},
      evacuations{evacuation_costs(history, window)},
      allocated_bytes_per_s{allocation_rate(history, window)},
      regions{region_use(history, window, heap)},
      across_nodes{node_traffic(history, window)} {
  for (const PauseRecord& pause : history.pauses) {
    for (const auto& [name, value] : pause.figures) collector_figures[name] = value;
    if (!window.holds(pause.start)) continue;
    ++pauses_by_kind.at(static_cast<std::size_t>(pause.kind));
    if (pause.starts_marking) ++mark_cycles;
    promoted_bytes += pause.promoted_bytes + pause.promoted_in_place_bytes;
    const Parallelism one = Parallelism::of(pause);
    parallelism.work += one.work;
    parallelism.critical_path += one.critical_path;
    parallelism.serial += one.serial;
  }
  const Utilisation curve{history, window, Utilisation::Lost::pauses_and_stalls};
  for (std::size_t i = 0; i < utilisation.size(); ++i)
    utilisation.at(i) = curve.minimum(std::chrono::milliseconds{kUtilisationWidthsMs.at(i)});
}

}  // namespace tessera::experiments
