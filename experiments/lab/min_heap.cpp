#include <bit>

#include <fmt/format.h>

#include <tessera/experiments/io/progress_bar.hpp>
#include <tessera/experiments/lab/hotspot.hpp>
#include <tessera/experiments/lab/min_heap.hpp>
#include <tessera/regions/memory/reservation.hpp>

namespace tessera::experiments {
namespace {

constexpr std::size_t kPrecision = 50;

class Prober {
 public:
  Prober(Subject subject, Settings settings)
      : subject_{std::move(subject)}, settings_{std::move(settings)} {}

  /// Starts from the heap that the subject would have anyway, and doubles it if need be.
  std::size_t find_roomy_heap() {
    const std::size_t most = std::min(Reservation::kLargestHeap, Machine::describe().memory_bytes);
    if (subject_.program.empty() && !settings_.contains("heap"))
      settings_["heap"] = size_text(subject_.run_plan(work_and_regions()).heap.size);
    while (true) {
      const auto start = Clock::now();
      const Trial trial = run();
      const std::size_t heap = settings_.contains("heap")
                                   ? static_cast<std::size_t>(*magnitude(settings_["heap"]))
                                   : trial.result.value("/options/heap_bytes"_json_pointer, most);
      if (trial.is_ok()) {
        subject_.time_limit_s =
            std::min(subject_.time_limit_s, std::max(10 * in_seconds(Clock::now() - start), 5.0));
        region_size_ = trial.result.value("/options/region_size_bytes"_json_pointer, 0UL);
        has_own_region_size_ =
            region_size_ != 0 &&
            region_size_ != resolve({.size = heap, .read_environment = false}).region_size;
        return heap;
      }
      if (trial.status == Status::refused) throw ConfigurationError{trial.message};
      if (trial.status != Status::out_of_memory || heap >= most)
        throw std::runtime_error{"found no heap that works: " + trial.problem()};
      settings_["heap"] = size_text(std::min(2 * heap, most));
    }
  }

  /// The region size, unless that follows the heap.
  std::size_t unit() const {
    const bool is_fixed = settings_.contains("region-size") || has_own_region_size_;
    return is_fixed ? region_size_ : RegionGeometry::kMinRegionSize;
  }

  Status probe(std::size_t heap) {
    settings_["heap"] = size_text(heap);
    const Trial trial = run();
    // A program has no exit status for a heap that is too small, but a workload must never crash.
    if (trial.status == Status::failed && subject_.program.empty() && !runs_twin(settings_))
      throw std::runtime_error{
          fmt::format("in a heap of {}: {}", format_size(heap), trial.problem())};
    return trial.status;
  }

 private:
  Settings work_and_regions() const {
    return runs_twin(settings_) ? work_in(settings_) : settings_;
  }

  Trial run() {
    constexpr double kUsualRuns = 12;
    bar_.show(runs_++ / kUsualRuns, describe(settings_));
    return run_trial(subject_, settings_, folder_.path());
  }

  Subject subject_;
  Settings settings_;
  TemporaryFolder folder_;
  ProgressBar bar_{"minheap"};
  std::size_t region_size_ = 0;
  bool has_own_region_size_ = false;  // in a program's source, or in TESSERA_OPTIONS
  double runs_ = 0;
};

}  // namespace

MinHeap bisect_heap(std::size_t works, std::size_t unit, unsigned runs,
                    const std::function<Status(std::size_t)>& probe) {
  MinHeap found;
  std::map<std::size_t, unsigned> successes{{works, 1}};  // of the heaps above all that failed
  while (true) {
    const auto [least, times] = *successes.begin();
    // A heap is rounded down to whole regions, and by default those are 1/128 of it at most.
    const std::size_t step = std::max(unit, std::bit_floor(least / 128));
    const std::size_t middle = (found.failing_bytes + least) / 2 / step * step;
    const bool is_near =
        middle <= found.failing_bytes || least - found.failing_bytes <= least / kPrecision;
    if (is_near && times >= runs) {
      found.bytes = least;
      return found;
    }
    const std::size_t heap = is_near ? least : middle;
    found.probes.push_back({heap, probe(heap)});
    if (found.probes.back().status == Status::ok) {
      ++successes[heap];
      continue;
    }
    found.failing_bytes = heap;
    successes.erase(heap);
    if (successes.empty())
      throw std::runtime_error{fmt::format("a heap of {} works only at times", format_size(heap))};
  }
}

MinHeap find_min_heap(Subject subject, Settings settings, unsigned runs) {
  if (settings.contains("heap") && is_relative_heap(settings["heap"]))
    throw ConfigurationError{"--heap is where the search starts, so it must be a size"};
  Prober prober{std::move(subject), std::move(settings)};
  const std::size_t roomy = prober.find_roomy_heap();
  return bisect_heap(roomy, prober.unit(), runs,
                     [&](std::size_t heap) { return prober.probe(heap); });
}

}  // namespace tessera::experiments
