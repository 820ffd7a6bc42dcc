#include <tessera/runtime/collectors/policy/age_table.hpp>

namespace tessera::policy {
namespace {

// An age that holds next to nothing is not measured. Its estimate fades, until it is tried again.
constexpr double kFading = 0.97;
constexpr double kLeastSample = 32 * 1024;

}  // namespace

void AgeTable::after_pause(const ByAge& survived, const ByAge& aged) {
  for (std::size_t age = 1; age < held_.size(); ++age) {
    is_measured_[age] = held_[age] >= kLeastSample;
    survival_[age] = is_measured_[age] ? survived[age] / held_[age] : survival_[age] * kFading;
    held_[age] = aged[age - 1];
  }
}

double AgeTable::expected_survivors() const {
  double bytes = 0;
  for (std::size_t age = 1; age < held_.size(); ++age) {
    bytes += held_[age] * (is_measured_[age] ? survival_[age] : 1);
  }
  return bytes;
}

}  // namespace tessera::policy
