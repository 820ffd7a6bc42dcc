#pragma once

#include <cstdint>
#include <limits>

namespace tessera::internals {

/// A region's place in the order of evacuation. A slot is remembered only if its target will move
/// before the slot itself does: otherwise the slot is seen anyway, when its object is copied. So a
/// batch is evacuated before any region that holds one of its remembered slots, and none of those
/// goes stale.
enum class Rank : std::uint32_t {
  young,
  first_batch,  // batches of old regions that wait for a mixed pause count up from here
  probation = std::numeric_limits<std::uint32_t>::max() - 2,  // a minor cycle may free it
  humongous,
  untracked,
};

constexpr bool is_batch(Rank rank) { return rank >= Rank::first_batch && rank < Rank::probation; }

constexpr Rank rank_of_batch(std::size_t batch) {
  return static_cast<Rank>(static_cast<std::size_t>(Rank::first_batch) + batch);
}

constexpr std::size_t batch_of(Rank rank) {
  return static_cast<std::size_t>(rank) - static_cast<std::size_t>(Rank::first_batch);
}

}  // namespace tessera::internals
