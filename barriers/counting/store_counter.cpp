#include <utility>

#include <sched.h>

#include <tessera/barriers/counting/store_counter.hpp>
#include <tessera/barriers/log_bits.hpp>
#include <tessera/regions/object/object.hpp>

namespace tessera::internals {

void StoreCounter::before_store(ThreadLog& /*log*/, Ref& slot, Ref value) {
  const std::size_t holder = young_.is_marked(address_of(&slot)) ? 0 : 3;
  const std::size_t target = !is_object(value) ? 0 : young_.is_marked(target_of(value)) ? 1 : 2;
  Stripe& stripe = stripes_[static_cast<std::size_t>(sched_getcpu()) % stripes_.size()];
  stripe.counts[holder + target].fetch_add(1, std::memory_order_relaxed);
}

void StoreCounter::add_young(Range memory, std::size_t clock) {
  for (; !nursery_.empty() && nursery_.front().clock + kProfiledNursery <= clock;
       nursery_.pop_front()) {
    set_young(nursery_.front().memory, false);
  }
  nursery_.push_back({memory, clock + memory.size()});
  set_young(memory, true);
  LogBits::first_table().set_unlogged_atomically(memory);
}

void StoreCounter::forget_unmarked(const MarkBitmap& marks) {
  for (const Birth& birth : std::exchange(nursery_, {})) {
    for (Address at = birth.memory.begin; at < birth.memory.end;) {
      const Range object{at, at + size_of(at)};
      marks.is_marked(at) ? nursery_.push_back({object, birth.clock}) : set_young(object, false);
      at = object.end;
    }
  }
}

void StoreCounter::set_young(Range memory, bool is_young) {
  for (Address at = memory.begin; at < memory.end;) {
    const Address end = std::min(align_up(at + 1, MarkBitmap::kBlockSize), memory.end);
    const std::uint64_t bits = (MarkBitmap::bit(end - kAlignment) << 1) - MarkBitmap::bit(at);
    const std::atomic_ref word{young_.word(at)};
    is_young ? word.fetch_or(bits) : word.fetch_and(~bits);
    at = end;
  }
}

StoreCounts StoreCounter::counts() const {
  StoreCounts sums{};
  for (const Stripe& stripe : stripes_) {
    for (std::size_t kind = 0; kind < sums.size(); ++kind)
      sums[kind] += stripe.counts[kind].load(std::memory_order_relaxed);
  }
  return sums;
}

}  // namespace tessera::internals
