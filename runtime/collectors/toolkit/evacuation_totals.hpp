#pragma once

#include <tessera/barriers/rank.hpp>
#include <tessera/regions/object.hpp>
#include <tessera/runtime/events/records.hpp>

namespace tessera {

/// An evacuation sorts objects into cohorts, by the rank of their region and their age.
inline constexpr unsigned kAges = Header::kMaxAge + 1;

constexpr unsigned cohort_of(Rank collected, unsigned age) {
  return static_cast<unsigned>(collected) * kAges + age;
}

inline constexpr unsigned kCohorts = cohort_of(Rank::collected_old, kAges);

struct EvacuationTotals {
  using ByCohort = std::array<std::size_t, kCohorts>;

  ByCohort survived{};  // bytes copied
  ByCohort aged{};      // those of them that stayed young
  std::size_t kept_bytes = 0;
  std::size_t failed_bytes = 0;  // kept, and not humongous
  std::size_t island_bytes = 0;  // in the collected regions, and not counted as kept
  Duration seeding{};            // the workers' time on roots and remembered slots
  Duration walking{};            // on regions that were promoted in place
  Duration working{};            // and on everything
  Duration elapsed{};
  Duration scanning_cards{};    // before that
  std::size_t batch_slots = 0;  // the remembered ones that came with old regions

  std::size_t copied() const;
  std::size_t copied_from(Rank collected) const;

  /// Either of the two tables above, for the young generation alone.
  static std::array<double, kAges> by_age(const ByCohort& bytes);

  void add(const EvacuationTotals& other);
  void report(PauseRecord& record) const;
};

}  // namespace tessera
