#include <bit>

#include <tessera/experiments/lab/min_heap.hpp>
#include <tessera/experiments/lab/sweep/heaps.hpp>
#include <tessera/runtime/collectors/registry.hpp>

namespace tessera::experiments {
namespace {

/// Nothing for one of HotSpot's collectors, or a cell that will show as refused.
std::optional<Configuration> default_heap(const Subject& subject, const Settings& settings) try {
  return Configuration{subject.run_plan(settings).heap};
} catch (const ConfigurationError&) {
  return {};
}

class HeapChooser {
 public:
  /// A heap is rounded down to whole regions, so only a multiple of the largest `region_size` is
  /// the same for every cell.
  HeapChooser(const Subject& subject, std::size_t region_size)
      : subject_{subject}, region_size_{region_size} {}

  /// Hears what was given for these settings earlier.
  void follow(const Settings& asked, const std::string& heap) {
    if (heap.empty() || (!asked.contains("heap") && !shares_default(asked))) return;
    given_.emplace(key_of(asked), heap);
    if (const auto multiple = heap_multiple(value_of(asked, "heap")))
      minimums_.emplace(work_of_minimum(asked), *magnitude(heap) / *multiple);
  }

  /// Left to itself each collector would have a heap to suit it, and the comparison would be void.
  /// So all that ask for none must be heard, and they get the largest of those.
  void hear(const Settings& asked) {
    if (asked.contains("heap") || !shares_default(asked)) return;
    std::optional<Configuration> own = default_heap(subject_, asked);
    if (!own) own = default_heap(subject_, work_in(asked));
    std::size_t& largest = largest_defaults_[work_in(asked)];
    if (own) largest = std::max(largest, own->options.size);
  }

  /// Empty if the run is to choose.
  std::string choose(const Settings& asked) {
    std::string heap = value_of(asked, "heap");
    if (heap.empty() ? !shares_default(asked) : !is_relative_heap(heap)) return heap;
    const auto [found, is_new] = given_.try_emplace(key_of(asked));
    if (!is_new) return found->second;
    const auto bytes = static_cast<std::size_t>(bytes_for(asked));
    const std::size_t unit = heap.empty() ? 1_MiB : std::max(std::bit_floor(bytes / 128), 64_KiB);
    if (bytes != 0) found->second = size_text(align_up(bytes, std::max(unit, region_size_)));
    return found->second;
  }

 private:
  static std::pair<Settings, std::string> key_of(const Settings& asked) {
    return {work_in(asked), value_of(asked, "heap")};
  }

  /// A collector that frees nothing keeps all that it can get.
  bool shares_default(const Settings& asked) const {
    if (!subject_.program.empty()) return false;
    const std::optional<Configuration> own = default_heap(subject_, asked);
    return !own || own->properties.reclaims;
  }

  Settings work_of_minimum(const Settings& asked) const {
    Settings work = work_in(asked);
    if (!subject_.mentions("cores")) work.erase("cores");
    work.erase("placement");
    return work;
  }

  double bytes_for(const Settings& asked) {
    if (!asked.contains("heap")) return static_cast<double>(largest_defaults_.at(work_in(asked)));
    if (const auto share = heap_share(asked.at("heap")))
      return *share * static_cast<double>(subject_.run_plan(work_in(asked)).heap.size);
    const Settings work = work_of_minimum(asked);
    if (!minimums_.contains(work))
      minimums_[work] = static_cast<double>(find_min_heap(subject_, work, 1).bytes);
    return *heap_multiple(asked.at("heap")) * minimums_.at(work);
  }

  const Subject& subject_;
  std::size_t region_size_;
  std::map<std::pair<Settings, std::string>, std::string> given_;
  std::map<Settings, std::size_t> largest_defaults_;
  std::map<Settings, double> minimums_;
};

}  // namespace

void give_heaps(const Plan& plan, std::vector<Cell>& cells, std::size_t first_new) {
  double region_size = 0;
  for (const Cell& cell : cells) {
    if (cell.settings.contains("region-size"))
      region_size = std::max(region_size, *magnitude(cell.settings.at("region-size")));
  }
  HeapChooser chooser{plan.subject, static_cast<std::size_t>(region_size)};
  for (const Cell& cell : std::span{cells}.first(first_new))
    chooser.follow(plan.settings_of(cell.planned), value_of(cell.settings, "heap"));
  const std::span added = std::span{cells}.subspan(first_new);
  for (const Cell& cell : added) chooser.hear(cell.settings);
  for (Cell& cell : added) {
    if (const std::string heap = chooser.choose(cell.settings); !heap.empty())
      cell.settings["heap"] = heap;
  }
}

std::string absolute_heap(const Subject& subject, const Settings& settings) {
  return HeapChooser{subject, 0}.choose(settings);
}

}  // namespace tessera::experiments
