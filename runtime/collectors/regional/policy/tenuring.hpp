#pragma once

#include <array>
#include <cstddef>

namespace tessera::policy {

/// Bytes by the number of pauses survived. Age 0 is Eden.
using BytesByAge = std::array<double, 16>;

/// Chooses the age at which survivors are promoted. Another round in a survivor region costs a
/// copy, and pays only if many objects die in it.
class Tenuring {
 public:
  /// `survived` is by the age that objects had before the pause, and `aged` is the part of it that
  /// went to survivor regions.
  void after_pause(const BytesByAge& survived, const BytesByAge& aged);

  /// The survivor regions have become old.
  void forget_survivors() { held_ = {}; }

  unsigned tenuring_age() const;

  /// How much of what the survivor regions hold will be alive at the next pause.
  double expected_survivors() const;

  /// The share of what was last copied out of Eden that will be alive again a pause later.
  double second_survival() const { return survival_[1]; }

 private:
  BytesByAge held_{};
  BytesByAge survival_{};
  std::array<bool, 16> is_measured_{};
};

}  // namespace tessera::policy
