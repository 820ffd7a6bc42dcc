#include <numeric>

#include <tessera/runtime/collectors/toolkit/evacuation_totals.hpp>

namespace tessera {

std::size_t EvacuationTotals::copied() const {
  return std::reduce(survived.begin(), survived.end());
}

std::size_t EvacuationTotals::copied_from(Rank collected) const {
  const auto* first = survived.begin() + cohort_of(collected, 0);
  return std::reduce(first, first + kAges);
}

std::array<double, kAges> EvacuationTotals::by_age(const ByCohort& bytes) {
  std::array<double, kAges> ages{};
  for (unsigned cohort = 0; cohort < cohort_of(Rank::collected_old, 0); ++cohort)
    ages[cohort % kAges] += static_cast<double>(bytes[cohort]);
  return ages;
}

void EvacuationTotals::add(const EvacuationTotals& other) {
  for (unsigned cohort = 0; cohort < kCohorts; ++cohort) {
    survived[cohort] += other.survived[cohort];
    aged[cohort] += other.aged[cohort];
  }
  kept_bytes += other.kept_bytes;
  failed_bytes += other.failed_bytes;
  seeding += other.seeding;
  working += other.working;
}

void EvacuationTotals::report(PauseRecord& record) const {
  const std::size_t old = copied_from(Rank::collected_old);
  record.copied_bytes += copied();
  record.promoted_bytes += copied() - old - std::reduce(aged.begin(), aged.end());
  record.old_copied_bytes += old;
  record.failed_bytes += failed_bytes;
}

}  // namespace tessera
