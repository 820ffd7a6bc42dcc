#pragma once

#include <bit>
#include <cstring>

#include <tessera/regions/object/address.hpp>
#include <tessera/regions/os/mapping.hpp>

namespace tessera::internals {

/// One bit for each place where an object can start. A mark publishes nothing. It is sequentially
/// consistent only for the sake of WaitingEphemerons, which costs nothing on x86-64.
class MarkBitmap {
 public:
  /// The bytes of heap that one word of marks covers.
  static constexpr std::size_t kBlockSize = 64 * kAlignment;

  MarkBitmap(Range heap, const Backing& backing)
      : mapping_{heap.size() / kBlockSize * sizeof(std::uint64_t), Mapping::Access::none},
        memory_{mapping_.bytes(), backing},
        biased_{reinterpret_cast<std::uintptr_t>(mapping_.bytes().data()) -
                heap.begin / kBlockSize * sizeof(std::uint64_t)} {}

  std::uint64_t& word(Address address) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the bias saves a subtraction for every mark
    return reinterpret_cast<std::uint64_t*>(biased_)[address / kBlockSize];
  }

  static std::uint64_t bit(Address address) {
    return std::uint64_t{1} << (address / kAlignment % 64);
  }

  /// Any address will do.
  void prefetch(Address address) const {
    const std::uintptr_t at = biased_ + address / kBlockSize * sizeof(std::uint64_t);
    __builtin_prefetch(reinterpret_cast<void*>(at), 1);  // NOLINT(performance-no-int-to-ptr)
  }

  bool is_marked(Address object) const {
    return (std::atomic_ref{word(object)}.load() & bit(object)) != 0;
  }

  /// True for the one caller that set the mark.
  bool mark(Address object) const {
    const std::atomic_ref marks{word(object)};
    const std::uint64_t mask = bit(object);
    return (marks.load(std::memory_order_relaxed) & mask) == 0 &&
           (marks.fetch_or(mask) & mask) == 0;
  }

  void unmark(Address object) const {
    std::atomic_ref{word(object)}.fetch_and(~bit(object), std::memory_order_relaxed);
  }

  /// The nearest mark from `address` down to `floor`, or zero. Nobody may be marking.
  Address marked_at_or_below(Address address, Address floor) const {
    Address block = address - address % kBlockSize;
    std::uint64_t marks = word(block) & (bit(address) * 2 - 1);
    while (marks == 0 && block > floor) marks = word(block -= kBlockSize);
    return marks == 0 ? 0 : block + (std::bit_width(marks) - 1) * kAlignment;
  }

  /// These two take whole blocks that nobody else is using.
  void clear(Range blocks) const {
    std::memset(&word(blocks.begin), 0, blocks.size() / kBlockSize * sizeof(std::uint64_t));
  }

  template <class Visit>
  void for_each_marked(Range blocks, Visit&& visit) const {
    for (Address block = blocks.begin; block < blocks.end; block += kBlockSize) {
      for (std::uint64_t marks = word(block); marks != 0; marks &= marks - 1) {
        visit(block + static_cast<std::size_t>(std::countr_zero(marks)) * kAlignment);
      }
    }
  }

 private:
  Mapping mapping_;
  Commitment memory_;
  std::uintptr_t biased_;
};

}  // namespace tessera::internals
