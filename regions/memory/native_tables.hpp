#pragma once

#include <atomic>
#include <functional>

#include <tessera/regions/errors.hpp>
#include <tessera/regions/object/address.hpp>

namespace tessera::internals {

/// Counts the native memory that a heap spends on Globals, identity hashes and cleanup actions. A
/// program can make that larger than its objects, so it comes out of the heap's bound.
class NativeTables {
 public:
  /// This much is not charged, which spares a program that has few of them.
  static constexpr std::size_t kAllowance = 16_MiB;

  NativeTables(std::size_t bound, std::function<std::size_t()> bytes_in_regions)
      : bound_{bound}, bytes_in_regions_{std::move(bytes_in_regions)} {}

  std::size_t bytes() const { return bytes_.load(std::memory_order_relaxed); }
  std::size_t charged() const { return less_by(bytes(), kAllowance); }

  void add(std::size_t more) { bytes_.fetch_add(more, std::memory_order_relaxed); }
  void remove(std::size_t less) { bytes_.fetch_sub(less, std::memory_order_relaxed); }

  /// The calls that fill these tables never collect, and leave that to the next allocation. This
  /// throws OutOfMemory for a program that goes on filling them until it is far over its bound.
  void require_room() const {
    if (charged() == 0 || charged() + bytes_in_regions_() <= bound_ + bound_ / 2) return;
    throw OutOfMemory{"no room for more in a heap of " + format_size(bound_) + note()};
  }

  /// What to add to an error.
  std::string note() const {
    if (charged() == 0) return {};
    return "; Globals, identity hashes and cleanup actions take " + format_size(bytes());
  }

 private:
  std::size_t bound_;
  std::function<std::size_t()> bytes_in_regions_;
  alignas(kCacheLine) std::atomic<std::size_t> bytes_ = 0;
};

}  // namespace tessera::internals
