#include <algorithm>

#include <tessera/barriers/humongous_referrers.hpp>

namespace tessera {

bool HumongousReferrers::contains(Address slot) const {
  if (is_popular()) return true;
  const std::span used{slots_.data(), count_.load(std::memory_order_relaxed)};
  return std::ranges::find(used, pack(slot)) != used.end();
}

bool HumongousReferrers::review(Address object) {
  if (is_popular()) return true;
  const auto slots = slots_;
  const std::size_t count = count_.load(std::memory_order_relaxed);
  const bool reached = reached_.load(std::memory_order_relaxed);
  clear();
  for (const Word packed : std::span{slots.data(), count}) {
    const Address slot = unpack(packed);
    if (load_ref(slot_at(slot)) == ref_to(object) && !contains(slot)) add(slot);
  }
  return reached || count_.load(std::memory_order_relaxed) > 0;
}

void HumongousReferrers::clear() {
  count_.store(0, std::memory_order_relaxed);
  reached_.store(false, std::memory_order_relaxed);
}

}  // namespace tessera
