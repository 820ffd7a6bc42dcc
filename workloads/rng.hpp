#pragma once

#include <cstdint>

namespace tessera::workloads {

/// SplitMix64, drawn exactly as the Java twins draw it.
class Rng {
 public:
  Rng(std::uint64_t seed, unsigned shard) : state_{mix(seed) + mix(std::uint64_t{shard} + 1)} {}

  std::uint64_t next() { return mix(state_ += 0x9e3779b97f4a7c15); }

  /// Uniform in [0, n).
  unsigned below(unsigned n) { return static_cast<unsigned>((next() >> 32) * n >> 32); }

  /// In [0, n), and far more often small than large.
  unsigned skewed(unsigned n) { return below(below(n) + 1); }

 private:
  static std::uint64_t mix(std::uint64_t z) {
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  std::uint64_t state_;
};

}  // namespace tessera::workloads
