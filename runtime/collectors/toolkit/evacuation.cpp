#include <numeric>

#include <tessera/runtime/collectors/toolkit/evacuation.hpp>

namespace tessera {

std::size_t EvacuationTotals::copied() const {
  return std::reduce(aged.begin(), aged.end()) + promoted() + tenured[kOld];
}

std::size_t EvacuationTotals::promoted() const {
  return std::reduce(tenured.begin(), tenured.begin() + kOld);
}

void EvacuationTotals::add(const EvacuationTotals& other) {
  for (unsigned age = 0; age <= kOld; ++age) {
    aged[age] += other.aged[age];
    tenured[age] += other.tenured[age];
  }
  kept_bytes += other.kept_bytes;
  failed_bytes += other.failed_bytes;
  seeding += other.seeding;
  working += other.working;
}

void EvacuationTotals::report(PauseRecord& record) const {
  record.copied_bytes += copied();
  record.promoted_bytes += promoted();
  record.old_copied_bytes += tenured[kOld];
  record.failed_bytes += failed_bytes;
}

}  // namespace tessera
