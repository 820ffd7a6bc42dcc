#include <tessera/barriers/log_bits.hpp>
#include <tessera/barriers/store_log.hpp>
#include <tessera/regions/errors.hpp>
#include <tessera/regions/race_points.hpp>

namespace tessera {
namespace {
constinit thread_local StoreLog* current_log = nullptr;
}

void StoreLog::make_current(StoreLog* log) { current_log = log; }

// The old value is read before the bit is cleared. In the other order, a second thread could see
// the clear bit and overwrite the slot first, and the value that it had at the pause would be lost.
//
// Unless a slot must be logged only once, the bit is cleared with a load and a store. A racing
// thread can undo that by writing back a stale byte, which only makes a slot logged twice. A locked
// instruction would wait for every cache miss in the store buffer.
inline bool StoreLog::disarm(Ref& slot) {
  const Ref old_value = shared_.old_values != OldValues::ignored ? load_ref(slot) : Ref::null;
  race_point();
  const auto entry = LogBits::entry(slot);
  const auto bit = static_cast<std::uint8_t>(1U << LogBits::position(slot));
  const auto others = static_cast<std::uint8_t>(~bit);
  // Acquire and release pass on the ordering of the other bits that this rewrites.
  if (shared_.old_values != OldValues::logged_once) {
    entry.store(entry.load(std::memory_order_acquire) & others, std::memory_order_release);
  } else if ((entry.fetch_and(others, std::memory_order_acq_rel) & bit) == 0) {
    return false;
  }
  race_point();
  if (is_object(old_value)) overwritten_.add(static_cast<Word>(old_value));
  return true;
}

void StoreLog::log(Ref& slot) noexcept {
  StoreLog* const self = current_log;
  if (self == nullptr)
    fail("a reference was stored inside `blocking`, or by a thread with no Mutator");
  if (self->disarm(slot) && self->slots_.add(pack(address_of(&slot))) && self->shared_.is_long()) {
    self->alarm_.store(0, std::memory_order_relaxed);
  }
}

// This barrier disarms nothing, so the bit tells whether the slot is old.
void StoreLog::log_overwritten(Ref& slot) noexcept {
  if (!LogBits::is_armed(slot)) return;
  race_point();
  const Ref old_value = load_ref(slot);
  race_point();
  StoreLog& self = *current_log;
  if (!is_object(old_value) || !self.shared_.is_in_doubt(target_of(old_value))) return;
  if (self.overwritten_.add(static_cast<Word>(old_value)) && self.shared_.has_backlog()) {
    self.alarm_.store(0, std::memory_order_relaxed);
  }
}

}  // namespace tessera
