#include <tessera/runtime/collectors/regional/policy/tenuring.hpp>

namespace tessera::policy {
namespace {

constexpr double kWorthAgeing = 0.7;

// An age that holds next to nothing is not measured. Its estimate fades, until it is tried again.
constexpr double kFading = 0.97;
constexpr double kLeastSample = 32 * 1024;

}  // namespace

void Tenuring::after_pause(const BytesByAge& survived, const BytesByAge& aged) {
  for (std::size_t age = 1; age < held_.size(); ++age) {
    is_measured_[age] = held_[age] >= kLeastSample;
    survival_[age] = is_measured_[age] ? survived[age] / held_[age] : survival_[age] * kFading;
    held_[age] = aged[age - 1];
  }
}

unsigned Tenuring::tenuring_age() const {
  unsigned age = 0;
  while (age + 1 < survival_.size() && survival_[age + 1] < kWorthAgeing) ++age;
  return age;
}

double Tenuring::expected_survivors() const {
  double bytes = 0;
  for (std::size_t age = 1; age < held_.size(); ++age) {
    bytes += held_[age] * (is_measured_[age] ? survival_[age] : 1);
  }
  return bytes;
}

}  // namespace tessera::policy
