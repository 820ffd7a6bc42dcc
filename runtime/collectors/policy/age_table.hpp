#pragma once

#include <array>
#include <cstddef>

namespace tessera::policy {

/// A number for each count of pauses survived. Age 0 is Eden.
using ByAge = std::array<double, 16>;

/// What the survivor regions hold, and how much of each age has been surviving.
class AgeTable {
 public:
  /// `survived` is bytes by the age that objects had before the pause, and `aged` is the part of it
  /// that went to survivor regions.
  void after_pause(const ByAge& survived, const ByAge& aged);

  /// The survivor regions have become old.
  void forget_survivors() { held_ = {}; }

  /// Every age gets another trial.
  void forget_survival() {
    survival_ = {};
    patience_ = 1;
  }

  const ByAge& held_bytes() const { return held_; }

  /// The share of each age, from 1, that is alive again a pause later.
  const ByAge& survival() const { return survival_; }

  /// How much of what the survivor regions hold will be alive at the next pause.
  double expected_survivors() const;

 private:
  ByAge held_{};
  ByAge survival_{};
  std::array<bool, 16> is_measured_{};
  double patience_ = 1;
};

}  // namespace tessera::policy
