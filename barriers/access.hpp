#pragma once

// The seam that every mutator access to a reference in the heap or in a Global goes through. A test
// holds the runtime to that, so that no load escapes the load barrier.

#include <span>

#include <tessera/barriers/cards/card_marker.hpp>
#include <tessera/barriers/choice.hpp>
#include <tessera/barriers/loads/load_barrier.hpp>
#include <tessera/barriers/log_bits.hpp>
#include <tessera/barriers/thread_log.hpp>
#include <tessera/regions/object/object.hpp>

namespace tessera::internals::access {

[[gnu::always_inline]] inline void before_store(Ref& slot, Ref value) {
  if constexpr (kHasCardBarrier) {
    if (const CardMarker* cards = CardMarker::current();
        __builtin_expect(cards != nullptr, !kHasFieldBarrier))
      return cards->before_store(slot, value);
  }
  if (kHasFieldBarrier && LogBits::is_unlogged(slot)) [[unlikely]]
    ThreadLog::slow_path(slot, value);
}

/// From a strong slot, or a Global.
[[gnu::always_inline]] inline Ref load(const Ref& slot) {
  return Ref{tessera_private_after_load(reinterpret_cast<const Word*>(&slot),
                                        static_cast<Word>(load_ref(slot)))};
}

/// From the slot of a Reference's target. The gate is read first, since such a slot may be cleared
/// and the gate closed at any time after it has been read.
inline Ref load_weak(const Ref& slot, WeakLoad kind) {
  return LoadBarrier::is_gate_open() ? LoadBarrier::load_weak_slowly(slot, kind) : load_ref(slot);
}

[[gnu::always_inline]] inline void store(Ref& slot, Ref value) {
  before_store(slot, value);
  store_ref(slot, value);
}

/// These two load first. A slot that has been healed never refers to an original again.
inline Ref exchange(Ref& slot, Ref value) {
  if (TESSERA_PRIVATE_HAS_LOAD_BARRIER) load(slot);
  before_store(slot, value);
  return std::atomic_ref{slot}.exchange(value);
}

inline bool compare_exchange(Ref& slot, Ref& expected, Ref desired) {
  if (TESSERA_PRIVATE_HAS_LOAD_BARRIER) load(slot);
  before_store(slot, desired);
  return std::atomic_ref{slot}.compare_exchange_strong(expected, desired);
}

/// For a young array that was allocated since the last safepoint, and so needs no barrier.
inline void copy_to_new(std::span<Ref> to, const Ref* from) {
#pragma GCC unroll 4
  for (std::size_t i = 0; i < to.size(); ++i) to[i] = load(from[i]);
}

/// The same for a record, of which only some words are slots.
void copy_to_new_record(Address to, Address from);

/// Moves whole slots, and the ranges may overlap.
void copy(std::span<Ref> to, const Ref* from);
void fill(std::span<Ref> to, Ref value);

/// The same as `copy`, for elements of two arrays of records that have the type in this header.
void copy_records(Header header, Address to, Address from, std::size_t count);

}  // namespace tessera::internals::access
