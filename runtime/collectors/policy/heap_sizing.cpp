#include <tessera/runtime/collectors/policy/heap_sizing.hpp>

namespace tessera::policy {
namespace {

/// Room in proportion to the live data keeps the cost of tracing constant for each byte allocated.
class ByHeadroom final : public HeapSizing {
 public:
  explicit ByHeadroom(const HeapOptions& options) : headroom_{options.headroom / 100.0} {}

  // Waste comes out of the room, but must leave a third of it.
  double choose(const HeapSituation& situation) override {
    return std::max(
        usual_size(situation.live),
        situation.occupied + std::max(room_for(situation.live) / 3, situation.least_room));
  }

  double usual_size(double live) const override { return live + room_for(live); }

 private:
  // A small heap gets up to three times as much, which costs little memory and lets more objects
  // die young.
  double room_for(double live) const {
    constexpr double kSmallHeap = 128 << 20;
    return headroom_ * std::max(live, std::min(3 * live, kSmallHeap));
  }

  double headroom_;
};

}  // namespace

std::deque<Kind<HeapSizing>> HeapSizing::built_in() {
  return {{"headroom", "the live data, and --headroom of it as room", create<ByHeadroom>}};
}

}  // namespace tessera::policy
