#include <cmath>
#include <limits>

#include <tessera/runtime/collectors/regional/policy/young_sizing.hpp>

namespace tessera::policy {
namespace {

constexpr double kSmallestEden = 128 * 1024;
constexpr double kDense = 0.8;
constexpr unsigned kLongestInPlaceRun = 16;
constexpr double kReserveMargin = 1.25;

// Once pauses take this little of the time, a larger Eden would only touch more memory.
constexpr double kNegligibleOverhead = 0.005;

}  // namespace

void YoungSizing::after_pause(const YoungSample& sample) {
  slots_per_byte_.add(sample.logged_slots, sample.eden_bytes);
  const bool is_cheap = sample.pause_seconds < sample.mutator_seconds * kNegligibleOverhead;
  growth_limit_ =
      std::max(growth_limit_ * (is_cheap ? 1 : 0.9), sample.eden_bytes * (is_cheap ? 1 : 2));
  if (sample.promoted_in_place) {
    tenuring_.forget_survivors();
    if (in_place_left_ > 0) --in_place_left_;
    return;
  }

  tenuring_.after_pause(sample.survived, sample.aged);
  survival_.add(sample.survived[0], sample.eden_bytes);
  if (sample.survived[0] <= sample.eden_bytes * kDense) {
    in_place_run_ = 1;
  } else if (sample.eden_bytes >= limit_of_sample_) {
    in_place_left_ = in_place_run_;
    in_place_run_ = std::min(in_place_run_ * 2, kLongestInPlaceRun);
  }
}

YoungPlan YoungSizing::plan(const CostModel& costs, const YoungSituation& situation) {
  const double per_byte = costs.per_young_byte.cautious();
  const double survivors = tenuring_.expected_survivors();
  const double survival = std::min(survival_.cautious(), 1.0);
  const double logging = slots_per_byte_.cautious() * costs.per_slot.cautious();
  const double seconds = std::max(situation.seconds - survivors * per_byte, situation.seconds / 4);
  const double by_time = seconds / std::max(survival * per_byte + logging, 1e-15);
  const double by_room =
      (situation.room - survivors * kReserveMargin) / (1 + survival * kReserveMargin);

  YoungPlan plan;
  plan.tenuring_age = tenuring_.tenuring_age();
  plan.logged_slots = situation.seconds / costs.per_slot.cautious();
  plan.eden_bytes = std::max(std::min({by_time, by_room, growth_limit_}), kSmallestEden);
  plan.copy_reserve = (survivors + plan.eden_bytes * survival) * kReserveMargin;
  plan.survivor_bytes =
      std::min(situation.room / 3,
               situation.seconds / 2 / per_byte / std::max(tenuring_.second_survival(), 0.1));
  limit_of_sample_ = situation.shares_pause ? std::numeric_limits<double>::infinity() : by_time / 2;

  // Whole regions, as the rest of the last would be wasted. An Eden no larger than usual keeps the
  // marking trigger's view of the old generation fresh.
  const double in_place_limit = situation.seconds / (costs.per_byte_in_place.cautious() + logging);
  if (in_place_left_ > 0 && in_place_limit >= situation.region_size) {
    const double bytes = std::min({in_place_limit, situation.room / 8, by_time * 2});
    plan.promotes_in_place = true;
    plan.eden_bytes =
        std::max(std::floor(bytes / situation.region_size), 1.0) * situation.region_size;
    plan.copy_reserve = 0;
  } else {
    in_place_left_ = 0;
  }
  return plan;
}

double YoungSizing::predict(const CostModel& costs, double eden_bytes, double logged_slots,
                            bool in_place) const {
  const double logs = logged_slots * costs.per_slot.cautious();
  if (in_place) return logs + eden_bytes * costs.per_byte_in_place.cautious();
  const double survivors = eden_bytes * survival_.cautious() + tenuring_.expected_survivors();
  return logs + survivors * costs.per_young_byte.cautious();
}

}  // namespace tessera::policy
