#pragma once

#include <vector>

#include <tessera/regions/object/address.hpp>

namespace tessera::internals {

/// One heap's share of the address range that all heaps of the process live in.
class Reservation : detail::NonCopyable {
 public:
  /// Shares begin and end at multiples of this, so their side tables are whole pages too.
  static constexpr std::size_t kUnit = 4_MiB;

  /// How far references reach. The first unit stays unmapped, so that following null faults.
  static constexpr std::size_t kReach = kReferenceBits == 32 ? 16_GiB : 1024_GiB;
  static constexpr std::size_t kLargestHeap = kReach - kUnit;

  enum class Kind : std::uint8_t {
    whole,   // all of the range is taken at once
    window,  // none of it is yet, and it may overlap the ranges of other heaps
  };

  /// Throws ConfigurationError if there is no room.
  explicit Reservation(std::size_t bytes, Kind kind = Kind::whole);
  ~Reservation();

  Range range() const { return range_; }
  bool is_window() const { return kind_ == Kind::window; }

  /// These are for the owner of a window, who must give back what it takes. Each range is of whole
  /// units. The first takes all of them or none.
  static bool take(Range units);
  static void give_back(Range units);
  std::vector<Range> free_parts() const;

  /// The size of the whole range: kReach, or less under an address-space limit.
  static std::size_t total_size();

  /// Throws the ConfigurationError for a heap of this size that finds no addresses.
  [[noreturn]] static void refuse(std::size_t bytes);

 private:
  Kind kind_;
  Range range_;
};

}  // namespace tessera::internals
