#pragma once

#include <tessera/barriers/card_tables.hpp>
#include <tessera/barriers/store_log.hpp>
#include <tessera/regions/region.hpp>

namespace tessera {

/// One thread's card marking, with a snapshot barrier that looks at every overwritten reference.
///
/// The card may be dirtied before the store, with no order between the two: nobody reads it until
/// this thread has been to a safepoint.
class CardBarrier {
 public:
  explicit CardBarrier(const StoreLogs& logs) : logs_{logs} {}

  /// Null unless this thread is running in a heap that marks cards.
  static CardBarrier* current() { return current_; }
  static void make_current(CardBarrier* barrier) {
    current_ = barrier != nullptr && barrier->logs_.cards != nullptr ? barrier : nullptr;
  }

  /// Takes up the primary table. Only under the coordinator's lock, or in its handshake.
  void follow() { bias_ = logs_.cards != nullptr ? logs_.cards->bias() : 0; }

  [[gnu::always_inline]] void before_store(Ref& slot, Ref value) const {
    if (logs_.old_values != OldValues::ignored) [[unlikely]]
      StoreLog::log_overwritten(slot);
    // A slot and a target this near share a region of any size, and such an edge is never tracked.
    const Address address = address_of(&slot);
    if ((address ^ target_of(value)) >= RegionGeometry::kMinRegionSize && value != Ref::null)
      dirty(address);
  }

  void before_stores(std::span<Ref> slots) const {
    if (logs_.old_values != OldValues::ignored) {
      for (Ref& slot : slots) StoreLog::log_overwritten(slot);
    }
    if (slots.empty()) return;
    const Address last = address_of(&slots.back());
    for (Address at = address_of(slots.data()); at < last; at += CardTables::kCardSize) dirty(at);
    dirty(last);
  }

 private:
  // Looking first keeps the line shared among the cores that use it.
  void dirty(Address slot) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the bias saves a subtraction on every store
    auto* const byte = reinterpret_cast<std::uint8_t*>(bias_ + slot / CardTables::kCardSize);
    const std::atomic_ref card{*byte};
    if (card.load(std::memory_order_relaxed) == CardTables::kClean)
      card.store(CardTables::kDirty, std::memory_order_relaxed);
  }

  static inline constinit thread_local CardBarrier* current_ = nullptr;

  const StoreLogs& logs_;
  std::uintptr_t bias_ = 0;
};

}  // namespace tessera
