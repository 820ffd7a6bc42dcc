#pragma once

#include <tessera/regions/object.hpp>
#include <tessera/regions/space.hpp>

namespace tessera {

/// One worker's slice of a space that objects are being copied into.
class CopyBuffer {
 public:
  CopyBuffer(Space& space, SpaceLimits limits) : space_{space}, limits_{limits} {}
  ~CopyBuffer() { space_.give_back(free_); }
  CopyBuffer(const CopyBuffer&) = delete;
  CopyBuffer& operator=(const CopyBuffer&) = delete;

  /// Zero if the space is full.
  Address allocate(std::size_t size) {
    if (size > free_.size()) [[unlikely]]
      return allocate_slowly(size);
    free_.begin += size;
    return free_.begin - size;
  }

  /// Takes back the last allocation, after another worker won the race for the object.
  void undo(Range allocation) {
    if (allocation.end == free_.begin && !free_.empty()) {
      free_.begin = allocation.begin;
    } else {
      space_.give_back(allocation);
    }
  }

 private:
  static constexpr std::size_t kLargestSlice = 64_KiB;

  [[gnu::noinline]] Address allocate_slowly(std::size_t size) {
    if (is_full_) return 0;
    if (size > next_slice_ / 8) return space_.take({size, size}, limits_).begin;
    space_.give_back(free_);
    free_ = space_.take({size, next_slice_}, limits_);
    is_full_ = free_.empty();
    next_slice_ = std::min(next_slice_ * 2, kLargestSlice);
    return is_full_ ? 0 : allocate(size);
  }

  Range free_;
  Space& space_;
  SpaceLimits limits_;
  std::size_t next_slice_ = 4_KiB;
  bool is_full_ = false;
};

/// Never touches a byte past the payload: the next header is there, and may be another worker's.
inline void copy_payload(Address to, Address from, std::size_t object_size) {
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

}  // namespace tessera
