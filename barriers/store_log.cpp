#include <tessera/barriers/log_bits.hpp>
#include <tessera/barriers/store_log.hpp>
#include <tessera/regions/errors.hpp>

namespace tessera {
namespace {
constinit thread_local StoreLog* current_log = nullptr;
}

void StoreLog::make_current(StoreLog* log) { current_log = log; }

// The old value is read before the bit is cleared. In the other order, a second thread could see
// the clear bit and overwrite the slot first, and marking would lose the snapshot's value.
//
// The bit is cleared with a load and a store. A racing thread can undo that by writing back a stale
// byte, which only makes a slot logged twice. A locked instruction would wait for every cache miss
// in the store buffer.
void StoreLog::log(Ref& slot) noexcept {
  StoreLog* const self = current_log;
  if (self == nullptr)
    fail("a reference was stored inside `blocking`, or by a thread with no Mutator");

  if (self->shared_.marking) {
    const Ref old_value = load_ref(slot);
    if (is_object(old_value)) self->overwritten_.add(static_cast<Word>(old_value));
  }
  // Acquire and release pass on the ordering of the other bits that this store rewrites.
  const auto entry = LogBits::entry(slot);
  const unsigned cleared = entry.load(std::memory_order_acquire) & ~(1U << LogBits::position(slot));
  entry.store(static_cast<std::uint8_t>(cleared), std::memory_order_release);

  if (self->slots_.add(pack(address_of(&slot))) && self->shared_.is_long()) {
    self->alarm_.store(0, std::memory_order_relaxed);
  }
}

}  // namespace tessera
