#pragma once

#include <tessera/barriers/cards/card_tables.hpp>
#include <tessera/barriers/thread_log.hpp>
#include <tessera/regions/region.hpp>

namespace tessera::internals {

/// One thread's card marking. It is inline, as in G1, because behind the log bit every store to an
/// old slot would pay for a call, and a comparison with field logging would be unfair.
///
/// The card may be dirtied before the store, with no order between the two: nobody reads it until
/// this thread has been to a safepoint.
class CardMarker {
 public:
  explicit CardMarker(ThreadLog& log)
      : barrier_{log.barrier()}, log_{log}, tables_{barrier_.inline_cards()} {}

  /// Null unless this thread is running in a heap that marks cards.
  static CardMarker* current() { return current_; }
  static void make_current(CardMarker* marker) {
    current_ = marker != nullptr && marker->tables_ != nullptr ? marker : nullptr;
  }

  /// Takes up the primary table. Only under the coordinator's lock, or in its handshake.
  void follow() { bias_ = tables_ != nullptr ? tables_->bias() : 0; }

  [[gnu::always_inline]] void before_store(Ref& slot, Ref value) const {
    if (barrier_.satb != nullptr) [[unlikely]]
      log_.enqueue_old_value(slot);
    // A slot and a target this near share a region of any size, and such an edge is never tracked.
    const Address address = address_of(&slot);
    if ((address ^ target_of(value)) >= RegionGeometry::kMinRegionSize && value != Ref::null)
      dirty(address);
  }

  void before_stores(std::span<Ref> slots) const {
    if (barrier_.satb != nullptr) {
      for (const Ref& slot : slots) log_.enqueue_old_value(slot);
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

  static inline constinit thread_local CardMarker* current_ = nullptr;

  const WriteBarrier& barrier_;
  ThreadLog& log_;
  const CardTables* tables_;
  std::uintptr_t bias_ = 0;
};

}  // namespace tessera::internals
