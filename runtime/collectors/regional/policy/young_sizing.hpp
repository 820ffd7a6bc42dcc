#pragma once

#include <tessera/runtime/collectors/regional/policy/cost_model.hpp>
#include <tessera/runtime/collectors/regional/policy/tenuring.hpp>

namespace tessera::policy {

/// What the next young pause will be like.
struct YoungPlan {
  double eden_bytes = 0;
  double copy_reserve = 0;    // bytes that must stay free for the survivors
  double survivor_bytes = 0;  // the most that survivor regions may take
  double logged_slots = 0;    // a longer log asks for the pause early
  unsigned tenuring_age = 0;
  bool promotes_in_place = false;
};

struct YoungSituation {
  double seconds = 0;  // the pause time that the young generation may use
  double room = 0;     // free bytes that the program may use
  double region_size = 0;
  bool shares_pause = false;  // old regions have the rest of the time
};

struct YoungSample {
  double eden_bytes = 0;
  double logged_slots = 0;
  bool promoted_in_place = false;
  BytesByAge survived{};
  BytesByAge aged{};
  double pause_seconds = 0;
  double mutator_seconds = 0;  // since the pause before
};

/// Makes Eden as large as the pause goal and the free memory allow. When nearly all of such an Eden
/// survives, copying it is wasted, so the next few are promoted where they stand, untraced.
class YoungSizing {
 public:
  void after_pause(const YoungSample& sample);
  void forget_survivors() { tenuring_.forget_survivors(); }

  YoungPlan plan(const CostModel& costs, const YoungSituation& situation);

  /// The length of a young pause if it came now.
  double predict(const CostModel& costs, double eden_bytes, double logged_slots,
                 bool in_place) const;

  /// The share of Eden that will still take up memory after the next pause.
  double expected_survival() const { return in_place_left_ > 0 ? 1 : survival_.cautious(); }

 private:
  Tenuring tenuring_;
  Estimate survival_{1, 1e5};
  Estimate slots_per_byte_{0, 1e5};
  double growth_limit_ = 4e6;
  double limit_of_sample_ = 0;  // a smaller Eden than this says little about survival
  unsigned in_place_left_ = 0;
  unsigned in_place_run_ = 1;
};

}  // namespace tessera::policy
