#pragma once

// The seam that every mutator access to a reference in the heap goes through.

#include <span>

#include <tessera/barriers/log_bits.hpp>
#include <tessera/barriers/store_log.hpp>

namespace tessera::access {

inline void before_store(Ref& slot) {
  if (LogBits::is_armed(slot)) [[unlikely]]
    StoreLog::log(slot);
}

inline Ref load(const Ref& slot) { return load_ref(slot); }

inline void store(Ref& slot, Ref value) {
  before_store(slot);
  store_ref(slot, value);
}

inline Ref exchange(Ref& slot, Ref value) {
  before_store(slot);
  return std::atomic_ref{slot}.exchange(value);
}

inline bool compare_exchange(Ref& slot, Ref& expected, Ref desired) {
  before_store(slot);
  return std::atomic_ref{slot}.compare_exchange_strong(expected, desired);
}

/// For a young array that was allocated since the last safepoint, and so needs no barrier.
inline void copy_to_new(std::span<Ref> to, const Ref* from) {
#pragma GCC unroll 4
  for (std::size_t i = 0; i < to.size(); ++i) to[i] = load(from[i]);
}

/// Moves whole slots, and the ranges may overlap.
void copy(std::span<Ref> to, const Ref* from);
void fill(std::span<Ref> to, Ref value);

}  // namespace tessera::access
