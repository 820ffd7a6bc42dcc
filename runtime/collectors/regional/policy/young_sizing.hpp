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
  double seconds = 0;       // the pause time that the young generation may use
  double most_seconds = 0;  // and may stretch to, for survivors that a smaller Eden would have too
  double room = 0;          // free bytes that the program may use
  double region_size = 0;
  bool shares_pause = false;  // old regions have the rest of the time

  // The user's settings. Zero leaves the first two to the policy.
  double young_bytes = 0;
  unsigned survivor_ratio = 0;
  unsigned max_tenuring_age = 15;
};

struct YoungSample {
  double eden_bytes = 0;
  double early_bytes = 0;  // the part of Eden that was filled first: about half
  double early_survivors = 0;
  double logged_slots = 0;
  bool promoted_in_place = false;
  BytesByAge survived{};
  BytesByAge aged{};
  double pause_seconds = 0;
  double mutator_seconds = 0;  // since the pause before
};

/// Makes Eden as large as the pause goal and the free memory allow.
///
/// Survivors are not in proportion to Eden: the newest objects are alive however large it is. What
/// a larger Eden adds is more of its early part, so that part's survival is the slope of the line,
/// and the rest is a fixed cost. When nearly all of even the early part survives, copying is
/// wasted, and the next few Edens are promoted where they stand, untraced.
class YoungSizing {
 public:
  void after_pause(const YoungSample& sample);

  /// Marking found this much in regions with nothing alive. If that is most of what was promoted in
  /// place, objects die soon after the age that Eden reaches, and one much larger Eden is tried.
  void after_marking(double wholly_dead_bytes);
  void forget_survivors() { tenuring_.forget_survivors(); }

  YoungPlan plan(const CostModel& costs, const YoungSituation& situation);

  /// The length of a young pause if it came now.
  double predict(const CostModel& costs, double eden_bytes, double logged_slots,
                 bool in_place) const;

  /// How much of an Eden of this size will still take up memory after the next pause.
  double expected_survivors(double eden_bytes) const;

 private:
  double expected_copies(double eden_bytes) const;

  Tenuring tenuring_;
  Estimate survival_{1, 1e5};           // of the early part
  Estimate newest_survivors_{0, 1e-3};  // beyond that, in bytes a pause
  unsigned overruns_ = 0;
  Estimate slots_per_byte_{0, 1e5};
  double growth_limit_ = 4e6;
  double limit_of_sample_ = 0;  // a smaller Eden than this says little about survival
  unsigned in_place_left_ = 0;
  unsigned in_place_run_ = 1;
  double promoted_in_place_ = 0;  // since the last marking
  bool wants_probe_ = false;
  bool is_probing_ = false;
  unsigned cycles_to_next_probe_ = 0;
  unsigned probe_interval_ = 1;
};

}  // namespace tessera::policy
