#pragma once

#include <tessera/barriers/loads/load_barrier.h>
#include <tessera/regions/object/address.hpp>
#include <tessera/regions/os/mapping.hpp>

namespace tessera::internals {

/// One bit for each slot, which is set while the slot is *unlogged*: a store to it must go through
/// the write barrier's slow path first. Old slots are unlogged after each pause, and young ones
/// never.
///
/// Bits are set in pauses, where no store tests them yet, or by whole entries. So a barrier that
/// writes back a stale entry can only get a slot logged twice, and clearing a bit seldom needs an
/// atomic read-modify-write: see FieldLogging::log_slot.
class LogBits {
 public:
  static constexpr std::size_t kBytesPerEntry = 8 * sizeof(Ref);

  /// Where a table lies. A heap has one, or two if it flips: see LogTables.
  struct Table {
    std::uintptr_t bias = 0;

    std::uint8_t* entry_pointer(const void* slot) const {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the bias saves a subtraction on every store
      return reinterpret_cast<std::uint8_t*>(bias + reinterpret_cast<std::uintptr_t>(slot) /
                                                        kBytesPerEntry);
    }
    std::atomic_ref<std::uint8_t> entry(const Ref& slot) const {
      return std::atomic_ref{*entry_pointer(&slot)};
    }

    /// Rounds outwards to whole entries, which no other thread may be using.
    void fill(Range range, std::uint8_t value) const;

    /// Rounds outwards too, and other threads may be writing the same entries.
    void set_unlogged_atomically(Range range) const {
      for (Address at = range.begin - range.begin % kBytesPerEntry; at < range.end;
           at += kBytesPerEntry)
        entry(slot_at(at)).store(0xff, std::memory_order_relaxed);
    }
  };

  /// Backs one heap's part of the first table, which all heaps share. Every bit starts clear.
  LogBits(Range heap, const Backing& backing);
  static Table first_table() { return {first_bias}; }
  static inline constinit std::uintptr_t first_bias = 0;

  /// In the table that this thread's stores test, as are the single slots below. Code with no load
  /// barrier never meets a second table.
  static std::uint8_t* entry_pointer(const void* slot) {
    return Table{TESSERA_PRIVATE_HAS_LOAD_BARRIER ? *tessera_private_own_log_bits : first_bias}
        .entry_pointer(slot);
  }

  static std::atomic_ref<std::uint8_t> entry(const Ref& slot) {
    return std::atomic_ref{*entry_pointer(&slot)};
  }

  static unsigned position(const Ref& slot) {
    return reinterpret_cast<std::uintptr_t>(&slot) / sizeof(Ref) % 8;
  }

  /// Pairs with the releases in FieldLogging::log_slot and Tracer::log: whoever cleared the bit has
  /// read the old value, if marking needs it.
  static bool is_unlogged(const Ref& slot) {
    return (entry(slot).load(std::memory_order_acquire) >> position(slot) & 1) != 0;
  }

  static void prefetch(const Ref& slot) { __builtin_prefetch(entry_pointer(&slot), 1); }

  /// In a pause. It sets the neighbours' bits too, which the pause would do anyway.
  static void set_unlogged(const Ref& slot) { entry(slot).store(0xff, std::memory_order_relaxed); }

  /// These two are for the first table, and round outwards to whole entries.
  static void set_unlogged(Range range) { first_table().fill(range, 0xff); }
  static void clear(Range range) { first_table().fill(range, 0); }

  /// Leaves the neighbours as they are. No other thread may be using their entries.
  static void clear_exactly(Range range);

 private:
  static std::span<std::byte> entries_for(Range heap);

  Commitment memory_;
};

}  // namespace tessera::internals
