#include <cmath>
#include <limits>

#include <tessera/runtime/collectors/regional/policy/young_sizing.hpp>

namespace tessera::policy {
namespace {

constexpr double kSmallestEden = 128 * 1024;
constexpr double kSmallestFixedEden = 4 * 1024;
constexpr double kUsualSurvivorRatio = 8;
constexpr double kScatteredSlot =
    15e-9;  // neighbouring slots cost less, but the next may be far apart
constexpr double kDense = 0.8;
constexpr unsigned kLongestInPlaceRun = 16;
constexpr unsigned kMostOverruns = 6;
constexpr double kProbeLength = 2;  // in pause goals, if everything survives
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
    promoted_in_place_ += sample.eden_bytes;
    if (in_place_left_ > 0) --in_place_left_;
    return;
  }

  tenuring_.after_pause(sample.survived, sample.aged);
  const bool has_early_part = sample.early_bytes > 0;
  const double survival = has_early_part ? sample.early_survivors / sample.early_bytes
                                         : sample.survived[0] / std::max(sample.eden_bytes, 1.0);
  if (is_probing_ && sample.eden_bytes > 0) {
    wants_probe_ = false;
    survival_ = {survival, sample.eden_bytes};
    newest_survivors_ = {0, 1e-3};
    probe_interval_ = survival > kDense ? probe_interval_ * 4 : 1;
    cycles_to_next_probe_ = probe_interval_ - 1;
  }
  survival_.add(survival * sample.eden_bytes, sample.eden_bytes);
  newest_survivors_.add(std::max(sample.survived[0] - survival * sample.eden_bytes, 0.0), 1);
  if (survival <= kDense) {
    in_place_run_ = 1;
  } else if (sample.eden_bytes >= limit_of_sample_) {
    in_place_left_ = in_place_run_;
    in_place_run_ = std::min(in_place_run_ * 2, kLongestInPlaceRun);
  }
}

void YoungSizing::after_marking(double wholly_dead_bytes) {
  if (cycles_to_next_probe_ > 0) {
    --cycles_to_next_probe_;
  } else if (survival_.mean() > kDense && wholly_dead_bytes > promoted_in_place_ / 3) {
    wants_probe_ = true;
  }
  promoted_in_place_ = 0;
}

YoungPlan YoungSizing::plan(const CostModel& costs, const YoungSituation& situation) {
  const double per_byte = costs.per_young_byte.cautious();
  const double survivors = tenuring_.expected_survivors();
  const double survival = std::min(survival_.cautious(), 1.0);
  const double logging = slots_per_byte_.cautious() * costs.per_slot.cautious();
  const double fixed_bytes = survivors + newest_survivors_.mean();
  const double fixed_seconds = fixed_bytes * costs.per_young_byte.mean();

  // Shrinking Eden does nothing about the fixed cost until it is tiny, and ruins throughput. So
  // that comes only once the fixed cost alone has broken the goal several times in a row.
  overruns_ = fixed_seconds > situation.most_seconds && !situation.shares_pause ? overruns_ + 1 : 0;
  const double seconds = std::max(situation.seconds - fixed_seconds, situation.seconds / 4);
  double by_time = seconds / std::max(survival * per_byte + logging, 1e-15);
  if (overruns_ >= kMostOverruns)
    by_time = std::min(by_time, situation.seconds / (per_byte + logging));
  const double by_room =
      (situation.room - fixed_bytes * kReserveMargin) / (1 + survival * kReserveMargin);

  is_probing_ = wants_probe_ && !situation.shares_pause;
  if (is_probing_) {
    by_time = growth_limit_ =
        kProbeLength * situation.most_seconds / (costs.per_young_byte.mean() + logging);
    in_place_left_ = 0;
  }

  YoungPlan plan;
  plan.tenuring_age = std::min(tenuring_.tenuring_age(), situation.max_tenuring_age);
  plan.logged_slots = situation.seconds / std::max(costs.per_slot.cautious(), kScatteredSlot);
  plan.eden_bytes = std::max(std::min({by_time, by_room, growth_limit_}), kSmallestEden);
  const bool is_fixed = situation.young_bytes > 0;
  const double ratio =
      situation.survivor_ratio != 0 ? situation.survivor_ratio : kUsualSurvivorRatio;
  if (is_fixed)
    plan.eden_bytes = std::max(std::min(situation.young_bytes * ratio / (ratio + 2), by_room),
                               kSmallestFixedEden);
  plan.copy_reserve = (survivors + expected_copies(plan.eden_bytes)) * kReserveMargin;
  plan.survivor_bytes =
      std::min(situation.room / 3,
               situation.seconds / 2 / per_byte / std::max(tenuring_.second_survival(), 0.1));
  if (is_fixed || situation.survivor_ratio != 0) plan.survivor_bytes = plan.eden_bytes / ratio;
  limit_of_sample_ = situation.shares_pause ? std::numeric_limits<double>::infinity() : by_time / 2;

  // Whole regions, as the rest of the last would be wasted. An Eden no larger than usual keeps the
  // marking trigger's view of the old generation fresh.
  const double in_place_limit = situation.seconds / (costs.per_byte_in_place.cautious() + logging);
  if (in_place_left_ > 0 && !is_fixed && in_place_limit >= situation.region_size) {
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

double YoungSizing::expected_copies(double eden_bytes) const {
  return std::min(eden_bytes, newest_survivors_.cautious() + eden_bytes * survival_.cautious());
}

double YoungSizing::expected_survivors(double eden_bytes) const {
  return in_place_left_ > 0 ? eden_bytes : expected_copies(eden_bytes);
}

double YoungSizing::predict(const CostModel& costs, double eden_bytes, double logged_slots,
                            bool in_place) const {
  const double logs = logged_slots * costs.per_slot.cautious();
  if (in_place) return logs + eden_bytes * costs.per_byte_in_place.cautious();
  const double survivors = expected_copies(eden_bytes) + tenuring_.expected_survivors();
  return logs + survivors * costs.per_young_byte.cautious();
}

}  // namespace tessera::policy
