#include <tessera/barriers/access.hpp>

namespace tessera::access {
namespace {

void before_stores(std::span<Ref> slots) {
  if (const CardBarrier* cards = CardBarrier::current()) return cards->before_stores(slots);
  for (std::size_t i = 0; kHasFieldBarrier && i < slots.size();) {
    if (LogBits::entry(slots[i]).load(std::memory_order_acquire) == 0) {
      i += 8 - LogBits::position(slots[i]);
    } else {
      if (LogBits::is_armed(slots[i])) StoreLog::log(slots[i]);
      ++i;
    }
  }
}

}  // namespace

void copy(std::span<Ref> to, const Ref* from) {
  before_stores(to);
  if (to.data() < from) {
    for (std::size_t i = 0; i < to.size(); ++i) store_ref(to[i], load(from[i]));
  } else {
    for (std::size_t i = to.size(); i-- > 0;) store_ref(to[i], load(from[i]));
  }
}

void fill(std::span<Ref> to, Ref value) {
  before_stores(to);
  for (Ref& slot : to) store_ref(slot, value);
}

}  // namespace tessera::access
