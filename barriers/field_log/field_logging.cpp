#include <tessera/barriers/field_log/field_logging.hpp>
#include <tessera/barriers/log_bits.hpp>
#include <tessera/regions/race_points.hpp>

namespace tessera::internals {

[[gnu::flatten]] void FieldLogging::before_store(ThreadLog& log, Ref& slot, Ref /*value*/) {
  log_slot(log, slot);
}

// The old value is read before the bit is cleared. In the other order, a second thread could see
// the clear bit and overwrite the slot first, and the value that it had at the pause would be lost.
//
// Unless a slot must be logged only once, the bit is cleared with a load and a store. A racing
// thread can undo that by writing back a stale byte, which only makes a slot logged twice. A locked
// instruction would wait for every cache miss in the store buffer.
void FieldLogging::log_slot(ThreadLog& log, Ref& slot) {
  const SatbQueue* const satb = log.barrier().satb;
  const Ref old_value = satb != nullptr ? load_ref(slot) : Ref::null;
  race_point();
  const auto entry = LogBits::entry(slot);
  const auto bit = static_cast<std::uint8_t>(1U << LogBits::position(slot));
  const auto others = static_cast<std::uint8_t>(~bit);
  // Acquire and release pass on the ordering of the other bits that this rewrites.
  if (satb == nullptr || !satb->needs_each_slot_once) {
    entry.store(entry.load(std::memory_order_acquire) & others, std::memory_order_release);
  } else if ((entry.fetch_and(others, std::memory_order_acq_rel) & bit) == 0) {
    return;
  }
  race_point();
  if (is_object(old_value)) log.enqueue(old_value);
  log.add_slot(slot);
}

}  // namespace tessera::internals
