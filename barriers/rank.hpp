#pragma once

#include <cstdint>
#include <limits>

namespace tessera {

/// A region's place in the order of evacuation. A slot is remembered only if its target will move
/// before the slot itself does: otherwise the slot is seen anyway, when its object is copied. So a
/// remembered slot never outlives its region, and no set has to be purged.
enum class Rank : std::uint32_t {
  collected_early,  // being evacuated by this pause: the first half of Eden, which is counted apart
  collected_young,
  collected_old,
  young,
  first_batch,  // batches of old regions that wait for a mixed pause count up from here
  humongous = std::numeric_limits<std::uint32_t>::max() - 1,
  untracked,
};

constexpr bool is_collected(Rank rank) { return rank <= Rank::collected_old; }
constexpr bool is_batch(Rank rank) { return rank >= Rank::first_batch && rank < Rank::humongous; }

constexpr Rank rank_of_batch(std::size_t batch) {
  return static_cast<Rank>(static_cast<std::size_t>(Rank::first_batch) + batch);
}

constexpr std::size_t batch_of(Rank rank) {
  return static_cast<std::size_t>(rank) - static_cast<std::size_t>(Rank::first_batch);
}

}  // namespace tessera
