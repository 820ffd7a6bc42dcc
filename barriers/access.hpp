#pragma once

// The seam that every mutator access to a reference in the heap or in a Global goes through. A test
// holds the runtime to that, so that a load barrier would have only these functions to change.

#include <span>

#include <tessera/barriers/cards/card_marker.hpp>
#include <tessera/barriers/choice.hpp>
#include <tessera/barriers/log_bits.hpp>
#include <tessera/barriers/thread_log.hpp>

namespace tessera::access {

[[gnu::always_inline]] inline void before_store(Ref& slot, Ref value) {
  if constexpr (kHasCardBarrier) {
    if (const CardMarker* cards = CardMarker::current();
        __builtin_expect(cards != nullptr, !kHasFieldBarrier))
      return cards->before_store(slot, value);
  }
  if (kHasFieldBarrier && LogBits::is_unlogged(slot)) [[unlikely]]
    ThreadLog::slow_path(slot, value);
}

/// From a strong slot, from the slot of a Reference's target, and from a Global.
inline Ref load(const Ref& slot) { return load_ref(slot); }
inline Ref load_weak(const Ref& slot) { return load_ref(slot); }
inline Ref load_root(const Ref& slot) { return load_ref(slot); }

[[gnu::always_inline]] inline void store(Ref& slot, Ref value) {
  before_store(slot, value);
  store_ref(slot, value);
}

inline Ref exchange(Ref& slot, Ref value) {
  before_store(slot, value);
  return std::atomic_ref{slot}.exchange(value);
}

inline bool compare_exchange(Ref& slot, Ref& expected, Ref desired) {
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

}  // namespace tessera::access
