#include <tessera/runtime/collectors/policy/old_selection.hpp>

namespace tessera::policy {
namespace {

/// A region is worth it while it frees memory more cheaply than the cycle as a whole does.
/// Otherwise the time is better spent on the next cycle, as it is once the remembered sets would be
/// large and the cycle has freed plenty.
class ByBenefit final : public OldSelection {
 public:
  std::vector<OldRegion> choose(std::vector<OldRegion> candidates,
                                const OldSituation& situation) override {
    constexpr double kNeverAbove = 0.9;
    constexpr double kAlwaysBelow = 0.25;
    const double most_remembered = situation.heap_bytes / 200 + 7e6;
    double remembered = 0;
    double freed = situation.freed_bytes;
    double seconds = situation.cycle_seconds;
    std::size_t count = 0;
    for (; count < candidates.size(); ++count) {
      const auto live = static_cast<double>(candidates[count].live_bytes);
      const double gain = situation.region_size - live;
      const double cost = live * situation.seconds_per_byte;
      const double share = live / situation.region_size;
      if (share > kNeverAbove || (share > kAlwaysBelow && gain * seconds < freed * cost)) break;
      remembered += live * situation.remembered_per_byte;
      if (remembered > most_remembered && freed > situation.heap_bytes / 5) break;
      freed += gain;
      seconds += cost;
    }
    // The garbage that is left stays for every later cycle, so it weighs more than this cycle's.
    constexpr double kCyclesThatGain = 8;
    const bool repays_rebuild =
        (freed - situation.freed_bytes) * kCyclesThatGain * situation.cycle_seconds >=
        situation.freed_bytes * situation.rebuild_seconds;
    candidates.resize(repays_rebuild ? count : 0);
    return candidates;
  }
};

class ByLiveShare final : public OldSelection {
 public:
  std::vector<OldRegion> choose(std::vector<OldRegion> candidates,
                                const OldSituation& situation) override {
    std::erase_if(candidates, [&](const OldRegion& region) {
      return static_cast<double>(region.live_bytes) > 0.85 * situation.region_size;
    });
    return candidates;
  }
};

}  // namespace

std::deque<Kind<OldSelection>> OldSelection::built_in() {
  return {{"benefit", "those that free memory more cheaply than another cycle would",
           create<ByBenefit>},
          {"live-share", "all that are at most 85% alive", create<ByLiveShare>}};
}

}  // namespace tessera::policy
