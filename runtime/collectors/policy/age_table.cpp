#include <tessera/runtime/collectors/policy/age_table.hpp>

namespace tessera::policy {
namespace {

// An age that holds next to nothing is not measured. Its estimate fades, until it is tried again.
// A trial copies all survivors twice, so each one that finds no more deaths doubles the wait.
constexpr double kFading = 0.03;
constexpr double kMostPatience = 16;
constexpr double kFewDeaths = 0.7;
constexpr double kLeastSample = 32 * 1024;

}  // namespace

void AgeTable::after_pause(const ByAge& survived, const ByAge& aged) {
  if (held_[1] >= kLeastSample && !is_measured_[1])
    patience_ = survived[1] > held_[1] * kFewDeaths ? std::min(2 * patience_, kMostPatience) : 1;
  for (std::size_t age = 1; age < held_.size(); ++age) {
    is_measured_[age] = held_[age] >= kLeastSample;
    survival_[age] =
        is_measured_[age] ? survived[age] / held_[age] : survival_[age] * (1 - kFading / patience_);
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
