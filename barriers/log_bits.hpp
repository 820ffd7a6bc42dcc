#pragma once

#include <tessera/regions/address.hpp>
#include <tessera/regions/mapping.hpp>

namespace tessera {

/// One bit for each slot. A store to a slot whose bit is set ("armed") must be logged first.
///
/// Slots are armed in pauses, or in memory that no other thread can reach yet. That is why
/// disarming one seldom needs an atomic read-modify-write: see StoreLog::disarm.
class LogBits {
 public:
  static constexpr std::size_t kBytesPerEntry = 8 * sizeof(Ref);

  /// Backs one heap's part of the table. Every slot starts disarmed.
  LogBits(Range heap, const Backing& backing);

  static std::uint8_t* entry_pointer(const void* slot) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the bias saves a subtraction on every store
    return reinterpret_cast<std::uint8_t*>(biased_table_ +
                                           reinterpret_cast<std::uintptr_t>(slot) / kBytesPerEntry);
  }

  static std::atomic_ref<std::uint8_t> entry(const Ref& slot) {
    return std::atomic_ref{*entry_pointer(&slot)};
  }

  static unsigned position(const Ref& slot) {
    return reinterpret_cast<std::uintptr_t>(&slot) / sizeof(Ref) % 8;
  }

  /// Pairs with the release in StoreLog::disarm: whoever disarmed the slot has read its old value.
  static bool is_armed(const Ref& slot) {
    return (entry(slot).load(std::memory_order_acquire) >> position(slot) & 1) != 0;
  }

  static void prefetch(const Ref& slot) { __builtin_prefetch(entry_pointer(&slot), 1); }

  /// In a pause. It arms the neighbours too, which the pause would do anyway.
  static void rearm(const Ref& slot) { entry(slot).store(0xff, std::memory_order_relaxed); }

  /// These two round outwards to whole entries.
  static void arm(Range range) { set(range, 0xff); }
  static void disarm(Range range) { set(range, 0); }

  /// Leaves the neighbours as they are. No other thread may be using their entries.
  static void disarm_exactly(Range range);

 private:
  static std::span<std::byte> entries_for(Range heap);
  static void set(Range range, int value);

  static inline std::uintptr_t biased_table_ = 0;

  Commitment memory_;
};

}  // namespace tessera
