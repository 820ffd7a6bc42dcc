#pragma once

#include <tessera/regions/object/address.hpp>
#include <tessera/regions/os/mapping.hpp>

namespace tessera {

/// One bit for each slot, which is set while the slot is *unlogged*: a store to it must go through
/// the write barrier's slow path first. Old slots are unlogged after each pause, and young ones
/// never.
///
/// Bits are set only in pauses, or in memory that no other thread can reach yet. That is why
/// clearing one seldom needs an atomic read-modify-write: see FieldLogging::log_slot.
class LogBits {
 public:
  static constexpr std::size_t kBytesPerEntry = 8 * sizeof(Ref);

  /// Backs one heap's part of the table. Every bit starts clear.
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

  /// Pairs with the release in FieldLogging::log_slot: whoever cleared the bit has read the old
  /// value.
  static bool is_unlogged(const Ref& slot) {
    return (entry(slot).load(std::memory_order_acquire) >> position(slot) & 1) != 0;
  }

  static void prefetch(const Ref& slot) { __builtin_prefetch(entry_pointer(&slot), 1); }

  /// In a pause. It sets the neighbours' bits too, which the pause would do anyway.
  static void set_unlogged(const Ref& slot) { entry(slot).store(0xff, std::memory_order_relaxed); }

  /// These two round outwards to whole entries.
  static void set_unlogged(Range range) { set(range, 0xff); }
  static void clear(Range range) { set(range, 0); }

  /// Leaves the neighbours as they are. No other thread may be using their entries.
  static void clear_exactly(Range range);

 private:
  static std::span<std::byte> entries_for(Range heap);
  static void set(Range range, int value);

  static inline std::uintptr_t biased_table_ = 0;

  Commitment memory_;
};

}  // namespace tessera
