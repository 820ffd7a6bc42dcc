#include <algorithm>

#include <tessera/runtime/references/soft_policy.hpp>

namespace tessera {
namespace {
constexpr double kScarce = 1.0 / 3;
}

void SoftPolicy::tick(std::uint64_t now) {
  latest_use_ = clock();
  clock_.store(std::max(now, latest_use_ + 1), std::memory_order_relaxed);
}

std::uint64_t SoftPolicy::cutoff() const {
  const auto now = static_cast<double>(latest_use_);
  double idleness = free_bytes_ / (1 << 20) * ms_per_free_mib_ * 1000;
  if (kept_any() && free_bytes_ < heap_bytes_ * kScarce) {
    idleness = std::min(idleness, std::max(now - static_cast<double>(oldest_kept_), 0.0) / 2);
  }
  return static_cast<std::uint64_t>(std::max(now - idleness, 0.0));
}

void SoftPolicy::after_trace(double free_bytes, std::uint64_t oldest_kept) {
  free_bytes_ = free_bytes;
  oldest_kept_ = oldest_kept;
}

}  // namespace tessera
