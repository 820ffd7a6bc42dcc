#include <set>

#include <fmt/format.h>

#include <tessera/experiments/lab/sweep/heaps.hpp>
#include <tessera/experiments/lab/tune/search_space.hpp>
#include <tessera/regions/memory/reservation.hpp>
#include <tessera/runtime/options/memory_limits.hpp>

namespace tessera::experiments {
namespace {

using namespace std::chrono_literals;

/// The limit of a heap that grows says nothing about the regions that suit it.
std::size_t largest_useful_region(const Json& options) {
  constexpr std::size_t kFewestRegions = 16;
  const std::size_t limit = options.at("heap_bytes");
  const std::size_t initial = options.value("initial_heap_bytes", 0UL);
  const std::size_t heap = initial == 0 ? limit : std::min(limit, 8 * initial);
  return std::min(RegionGeometry::kMaxRegionSize, heap / kFewestRegions);
}

std::set<std::size_t> sizes_in(const std::vector<std::string>& texts) {
  std::set<std::size_t> sizes;
  for (const std::string& text : texts) sizes.insert(static_cast<std::size_t>(*magnitude(text)));
  return sizes;
}

std::vector<Settings> with_each_region_size(const Settings& base,
                                            const std::set<std::size_t>& sizes) {
  std::vector<Settings> all;
  for (const std::size_t size : sizes) all.emplace_back(base)["region-size"] = size_text(size);
  return all;
}

}  // namespace

SearchSpace::SearchSpace(Plan& plan, const TuneOptions& options)
    : is_heap_given_{!plan.values_of("heap").empty()} {
  lists_["region-size"] = plan.values_of("region-size");
  plan.set_axis("region-size", {});
  if (!options.objective->is_about_latency()) return;
  for (const std::string flag : {"collector", "pause-goal", "heap"}) {
    if (plan.values_of(flag).size() < 2) continue;
    lists_[flag] = plan.values_of(flag);
    // No heap but those listed may be allowed, so the first stands for the present one.
    plan.set_axis(flag,
                  flag == "heap" ? std::vector{lists_[flag].front()} : std::vector<std::string>{});
  }
}

std::vector<std::string> SearchSpace::listed(const std::string& flag) const {
  return lists_.contains(flag) ? lists_.at(flag) : std::vector<std::string>{};
}

std::vector<Settings> SearchSpace::region_sizes(const Json& present) const {
  std::set<std::size_t> sizes = sizes_in(listed("region-size"));
  if (sizes.empty()) {
    for (std::size_t size = RegionGeometry::kMinRegionSize; size <= largest_useful_region(present);
         size *= 2)
      sizes.insert(size);
  }
  sizes.insert(present.at("region_size_bytes").get<std::size_t>());
  return with_each_region_size({}, sizes);
}

std::vector<Settings> SearchSpace::region_sizes_around(const Settings& leader,
                                                       const Json& its_options) const {
  const std::size_t own = its_options.at("region_size_bytes");
  std::set<std::size_t> sizes = sizes_in(listed("region-size"));
  if (sizes.empty()) {
    sizes = {std::max(own / 4, RegionGeometry::kMinRegionSize)};
    if (4 * own <= largest_useful_region(its_options)) sizes.insert(4 * own);
  }
  sizes.erase(own);
  return with_each_region_size(leader, sizes);
}

/// An empty one leaves the goal as it is. Only `regional` sizes its pauses by it.
std::vector<std::string> SearchSpace::goals_for(const Tuning& tuning,
                                                const std::string& collector) const {
  const std::vector<std::string> ignored =
      tuning.subject.ignored_options({{"collector", collector}});
  if (tuning.settings.contains("pause-goal") || std::ranges::count(ignored, "pause-goal") != 0)
    return {""};
  if (lists_.contains("pause-goal")) return lists_.at("pause-goal");
  std::vector<std::string> goals{""};
  if (collector != "regional") return goals;
  const Duration longest =
      std::min<Duration>(tuning.options.latency_target.value_or(4ms), kNoPauseGoal);
  for (const int divisor :
       tuning.options.latency_target ? std::array{1, 2, 4} : std::array{1, 4, 16}) {
    const auto goal = std::chrono::floor<std::chrono::microseconds>(longest / divisor);
    goals.push_back(canonical("pause-goal", fmt::format("{}us", std::max(goal, 100us).count())));
  }
  return goals;
}

/// Twice the memory is tried only for a target, which may be out of reach with less.
std::vector<Settings> SearchSpace::heaps_for(const Tuning& tuning, const Json& present) const {
  std::vector<Settings> heaps{{}};
  if (lists_.contains("heap")) {
    for (const std::string& heap : std::span{lists_.at("heap")}.subspan(1)) {
      Settings asked = tuning.settings;
      asked["heap"] = heap;
      heaps.push_back({{"heap", absolute_heap(tuning.subject, asked)}});
    }
  } else if (tuning.options.latency_target && !is_heap_given_) {
    const std::size_t twice = 2 * present.at("heap_bytes").get<std::size_t>();
    if (present.value("initial_heap_bytes", 0UL) != 0) {
      heaps.push_back({{"headroom", std::to_string(100 + 2 * present.value("headroom", 100U))}});
    } else if (twice <= std::min(available_memory() / 2, Reservation::kLargestHeap)) {
      heaps.push_back({{"heap", size_text(twice)}});
    }
  }
  return heaps;
}

std::vector<Settings> SearchSpace::latency_settings(const Tuning& tuning,
                                                    const Json& present) const {
  const std::string own = present.at("collector");
  std::vector<std::string> collectors = listed("collector");
  if (collectors.empty()) collectors = {own, "regional", "concurrent", "generational"};
  if (tuning.settings.contains("collector")) collectors = {own};
  std::vector<Settings> all{{}};
  for (const Settings& heap : heaps_for(tuning, present)) {
    for (const std::string& collector : collectors) {
      for (const std::string& goal : goals_for(tuning, collector)) {
        Settings changes = heap;
        if (collector != own) changes["collector"] = collector;
        const bool is_own_goal =
            collector == own &&
            magnitude(goal) == std::round(1e6 * present.value("pause_goal_ms", 0.0));
        if (!goal.empty() && !is_own_goal) changes["pause-goal"] = goal;
        if (std::ranges::count(all, changes) == 0) all.push_back(changes);
      }
    }
  }
  return all;
}

}  // namespace tessera::experiments
