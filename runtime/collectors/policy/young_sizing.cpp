#include <tessera/runtime/collectors/policy/pause_goal_sizing.hpp>

namespace tessera::policy {
namespace {

class FixedSize final : public YoungSizing {
 public:
  explicit FixedSize(const HeapOptions& options) : options_{options} {}

  YoungSize choose(const YoungSituation& situation) override {
    const auto given = static_cast<double>(options_.young_size);
    YoungSize size = divide_young(given != 0 ? given : situation.heap_bytes / 3, options_);
    size.eden_bytes = std::min(size.eden_bytes, situation.forecast.largest_eden(situation.room));
    return size;
  }

 private:
  HeapOptions options_;
};

}  // namespace

YoungSize divide_young(double young_bytes, const HeapOptions& options) {
  const double ratio = options.survivor_ratio != 0 ? options.survivor_ratio : kUsualSurvivorRatio;
  return {.eden_bytes = young_bytes * ratio / (ratio + 2),
          .survivor_bytes = young_bytes / (ratio + 2)};
}

std::deque<Kind<YoungSizing>> YoungSizing::built_in() {
  return {{"pause-goal", "as large as the pause goal and the free memory allow",
           create<PauseGoalSizing>},
          {"fixed", "--young-size, or else a third of the heap", create<FixedSize>}};
}

}  // namespace tessera::policy
