#pragma once

#include <numeric>

#include <tessera/regions/memory/crossings.hpp>
#include <tessera/regions/object/object.hpp>
#include <tessera/runtime/collectors/toolkit/evacuation/collection_set.hpp>
#include <tessera/runtime/events/records.hpp>

namespace tessera::internals {

/// An evacuation sorts objects into cohorts, by their origin and their age.
inline constexpr unsigned kAges = Header::kMaxAge + 1;

constexpr unsigned cohort_of(Origin origin, unsigned age) {
  return static_cast<unsigned>(origin) * kAges + age;
}

inline constexpr unsigned kCohorts = cohort_of(Origin::old, kAges);

struct EvacuationTotals {
  using ByCohort = std::array<std::size_t, kCohorts>;

  ByCohort survived{};  // bytes copied
  ByCohort aged{};      // those of them that stayed young
  Crossings crossings;  // of the bytes copied
  std::size_t self_forwarded_bytes = 0;
  std::size_t failed_bytes = 0;  // self-forwarded for lack of room
  std::size_t island_bytes = 0;  // in the collection set, and not counted as self-forwarded
  Duration seeding{};            // the workers' time on roots and remembered slots
  Duration walking{};            // on regions that were promoted in place
  Duration working{};            // the workers' whole time
  Duration elapsed{};
  Duration scanning_cards{};    // before the evacuation
  std::size_t batch_slots = 0;  // from the batches' remembered sets
  Duration on_tables{};         // after the evacuation, on identities and recent roots
  std::size_t identities = 0;
  bool was_undone = false;

  std::size_t copied() const { return std::reduce(survived.begin(), survived.end()); }

  std::size_t promoted() const {
    return copied() - copied_from(Origin::old) - std::reduce(aged.begin(), aged.end());
  }

  std::size_t live_bytes() const { return copied() + self_forwarded_bytes + island_bytes; }

  std::size_t copied_from(Origin origin) const {
    const auto* first = survived.begin() + cohort_of(origin, 0);
    return std::reduce(first, first + kAges);
  }

  /// Either of the two tables above, for the young generation alone.
  static std::array<double, kAges> by_age(const ByCohort& bytes) {
    std::array<double, kAges> ages{};
    for (unsigned cohort = 0; cohort < cohort_of(Origin::old, 0); ++cohort)
      ages[cohort % kAges] += static_cast<double>(bytes[cohort]);
    return ages;
  }

  void add(const EvacuationTotals& other) {
    for (unsigned cohort = 0; cohort < kCohorts; ++cohort) {
      survived[cohort] += other.survived[cohort];
      aged[cohort] += other.aged[cohort];
    }
    crossings += other.crossings;
    self_forwarded_bytes += other.self_forwarded_bytes;
    failed_bytes += other.failed_bytes;
    seeding += other.seeding;
    working += other.working;
  }

  void report(PauseRecord& record) const {
    record.copied_bytes += copied();
    record.old_copied_bytes += copied_from(Origin::old);
    record.copied_across_nodes_bytes += crossings.part_of(copied());
    record.failed_bytes += failed_bytes;
  }
};

}  // namespace tessera::internals
