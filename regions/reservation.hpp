#pragma once

#include <tessera/regions/address.hpp>

namespace tessera {

/// One heap's share of the address range that all heaps of the process live in.
class Reservation {
 public:
  /// Shares begin and end at multiples of this, so their side tables are whole pages too.
  static constexpr std::size_t kUnit = 4_MiB;

  /// How far references reach. The first unit stays unmapped, so that following null faults.
  static constexpr std::size_t kReach = kReferenceBits == 32 ? 16_GiB : 1024_GiB;
  static constexpr std::size_t kLargestHeap = kReach - kUnit;

  /// Throws ConfigurationError if there is no room.
  explicit Reservation(std::size_t bytes);
  ~Reservation();
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;

  Range range() const { return range_; }

  /// The size of the whole range: kReach, or less under an address-space limit.
  static std::size_t total_size();
  /// The largest share that is still to be had.
  static std::size_t longest_free();

 private:
  Range range_;
};

}  // namespace tessera
