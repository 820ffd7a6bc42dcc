#pragma once

#include <tessera/regions/object/object.hpp>
#include <tessera/regions/space.hpp>

namespace tessera::internals {

/// A promotion-local allocation buffer (PLAB): the memory that one worker copies objects into.
class Plab : detail::NonCopyable {
 public:
  /// A copy made here is `age_step` older than its original.
  Plab(Space& space, SpaceLimits limits, unsigned age_step)
      : age_step_{age_step}, space_{space}, limits_{limits} {}
  ~Plab() {
    space_.give_back(free_);
    space_.give_back(set_aside_);
  }

  bool fits(std::size_t size) const { return size <= free_.size(); }
  Range unused() const { return free_; }
  Address next() const { return free_.begin; }
  void advance(std::size_t size) { free_.begin += size; }
  unsigned age_step() const { return age_step_; }

  /// False if the space is full, or `keep_free` regions would not stay free. A large object gets a
  /// buffer of its own, and the roomier of the two buffers before it is set aside rather than
  /// wasted.
  bool make_room(std::size_t size, std::size_t keep_free) {
    if (fits(size)) return true;
    if (free_.size() > set_aside_.size() || size <= set_aside_.size()) std::swap(free_, set_aside_);
    if (fits(size)) return true;
    if (size >= refused_size_) return false;
    space_.give_back(free_);
    const bool is_large = size > next_size_ / 8;
    SpaceLimits limits = limits_;
    limits.keep_free = std::max(limits.keep_free, keep_free);
    free_ = space_.take({size, is_large ? size : next_size_}, limits);
    if (free_.empty() && keep_free == 0) refused_size_ = size;
    next_size_ = std::min(next_size_ * 2, kLargestSize);
    return !free_.empty();
  }

 private:
  static constexpr std::size_t kLargestSize = 64_KiB;

  Range free_;
  unsigned age_step_;
  Range set_aside_;
  Space& space_;
  SpaceLimits limits_;
  std::size_t next_size_ = 4_KiB;
  std::size_t refused_size_ = std::numeric_limits<std::size_t>::max();
};

/// Never touches a byte past the payload: the next header is there, and may be another worker's.
[[gnu::always_inline]] inline void copy_payload(Address to, Address from, std::size_t object_size) {
  std::byte* const target = pointer_to(to);
  const std::byte* const source = pointer_to(from);
  const std::size_t size = object_size - kHeaderSize;
  if (size <= 16) {
    if (size < 8) {
      std::memcpy(target, source, 4);
      return;
    }
    std::memcpy(target, source, 8);
    std::memcpy(target + size - 8, source + size - 8, 8);
  } else if (size <= 128) {
    for (std::size_t at = 0; at + 16 < size; at += 16) std::memcpy(target + at, source + at, 16);
    std::memcpy(target + size - 16, source + size - 16, 16);
  } else {
    std::memcpy(target, source, size);
  }
}

}  // namespace tessera::internals
