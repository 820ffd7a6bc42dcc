#pragma once

#include <cstddef>

namespace tessera::internals {

/// Estimates the share of some bytes that crossed from one memory node to another. It hears of
/// whole buffers, since a test for each object would slow allocation and copying.
struct Crossings {
  double sampled_bytes = 0;
  double crossing_bytes = 0;

  void add(std::size_t bytes, double crossing_share) {
    sampled_bytes += static_cast<double>(bytes);
    crossing_bytes += static_cast<double>(bytes) * crossing_share;
  }

  Crossings& operator+=(const Crossings& other) {
    sampled_bytes += other.sampled_bytes;
    crossing_bytes += other.crossing_bytes;
    return *this;
  }

  std::size_t part_of(std::size_t bytes) const {
    if (crossing_bytes == 0) return 0;
    return static_cast<std::size_t>(static_cast<double>(bytes) * (crossing_bytes / sampled_bytes));
  }
};

}  // namespace tessera::internals
