#include <tessera/runtime/collectors/policy/young_forecast.hpp>

namespace tessera::policy {
namespace {
constexpr double kReserveMargin = 1.25;
}

void YoungForecast::after_pause(const YoungSample& sample) {
  slots_per_byte_.add(sample.logged_slots, sample.eden_bytes);
  if (sample.promoted_in_place) return forget_survivors();

  ages_.after_pause(sample.survived, sample.aged);
  const double survival = sample.early_survival();
  if (sample.was_probe && sample.eden_bytes > 0) {
    survival_ = {survival, sample.eden_bytes};
    newest_survivors_ = {0, 1e-3};
  }
  survival_.add(survival * sample.eden_bytes, sample.eden_bytes);
  newest_survivors_.add(std::max(sample.survived[0] - survival * sample.eden_bytes, 0.0), 1);
}

double YoungForecast::expected_copies(double eden_bytes) const {
  return std::min(eden_bytes, newest_survivors_.cautious() + eden_bytes * survival_.cautious());
}

double YoungForecast::copy_reserve(double eden_bytes) const {
  return (ages_.expected_survivors() + expected_copies(eden_bytes)) * kReserveMargin;
}

double YoungForecast::largest_eden(double room) const {
  return (room - fixed_bytes() * kReserveMargin) /
         (1 + std::min(survival_.cautious(), 1.0) * kReserveMargin);
}

double YoungForecast::pause_seconds(const CostModel& costs, double eden_bytes, double logged_slots,
                                    bool in_place) const {
  const double logs = logged_slots * costs.per_slot.cautious();
  if (in_place) return logs + eden_bytes * costs.per_byte_in_place.cautious();
  const double survivors = expected_copies(eden_bytes) + ages_.expected_survivors();
  return logs + survivors * costs.per_young_byte.cautious();
}

}  // namespace tessera::policy
