#include <tessera/runtime/collectors/policy/young_forecast.hpp>

namespace tessera::policy {
namespace {
constexpr double kReserveMargin = 1.25;
constexpr double kMostlyAlive = 0.5;
constexpr double kMostlyDead = 0.3;
constexpr double kStillTrusted = 0.97;
}  // namespace

void YoungForecast::after_pause(const YoungSample& sample) {
  slots_per_byte_.add(sample.logged_slots, sample.eden_bytes);
  if (sample.promoted_in_place) return forget_survivors();

  ages_.after_pause(sample.survived, sample.aged);
  const double survival = sample.early_survival();
  // If even the early part of Eden lay among the newest objects, it says nothing about the slope
  // beyond them, as long as the line still holds.
  const double newest = newest_survivors_.mean();
  const double beyond_slope = sample.survived[0] - survival_.mean() * sample.eden_bytes;
  if (has_short_lives() && survival > survival_.mean() && sample.eden_bytes < 2.5 * newest &&
      beyond_slope < 1.5 * newest) {
    newest_survivors_.add(std::max(beyond_slope, newest * kStillTrusted), 1);
    return;
  }
  survival_.add(survival * sample.eden_bytes, sample.eden_bytes);
  newest_survivors_.add(std::max(sample.survived[0] - survival * sample.eden_bytes, 0.0), 1);
}

bool YoungForecast::after_marking(double bytes, double newest_alive, double earlier_alive,
                                  double most_fixed_bytes) {
  const double fixed = std::max(newest_alive - earlier_alive, 0.0);
  if (survival_.mean() < kMostlyAlive || earlier_alive >= bytes * kMostlyDead ||
      fixed > most_fixed_bytes)
    return false;
  survival_ = {earlier_alive / bytes, bytes};
  newest_survivors_ = {fixed, 1};
  ages_.forget_survival();
  return true;
}

bool YoungForecast::has_short_lives() const { return survival_.mean() < kMostlyDead; }

double YoungForecast::expected_copies(double eden_bytes) const {
  return std::min(eden_bytes, newest_survivors_.cautious() + eden_bytes * survival_.cautious());
}

double YoungForecast::copy_reserve(double eden_bytes) const {
  return (ages_.expected_survivors() + expected_copies(eden_bytes)) * kReserveMargin;
}

double YoungForecast::largest_eden(double room) const {
  const double if_all_survives =
      (room - ages_.expected_survivors() * kReserveMargin) / (1 + kReserveMargin);
  return std::max(if_all_survives, (room - fixed_bytes() * kReserveMargin) /
                                       (1 + std::min(survival_.cautious(), 1.0) * kReserveMargin));
}

double YoungForecast::pause_seconds(const CostModel& costs, double eden_bytes, double logged_slots,
                                    bool in_place) const {
  const double logs = logged_slots * costs.per_slot.cautious();
  if (in_place) return logs + eden_bytes * costs.per_byte_in_place.cautious();
  const double survivors = expected_copies(eden_bytes) + ages_.expected_survivors();
  return logs + survivors * costs.per_young_byte.cautious();
}

}  // namespace tessera::policy
