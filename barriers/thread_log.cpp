#include <utility>

#include <tessera/barriers/log_bits.hpp>
#include <tessera/barriers/thread_log.hpp>
#include <tessera/regions/errors.hpp>
#include <tessera/regions/race_points.hpp>

namespace tessera::internals {
namespace {
constinit thread_local ThreadLog* current_log = nullptr;
}

void ThreadLog::make_current(ThreadLog* log) {
  current_log = log;
  tessera_private_own_log_bits =
      log != nullptr ? log->barrier_.log_tables.active_bias() : &LogBits::first_bias;
}

const ThreadLog* ThreadLog::current() { return current_log; }

void ThreadLog::slow_path(Ref& slot, Ref value) noexcept {
  ThreadLog* const self = current_log;
  if (self == nullptr)
    fail("a reference was stored inside `blocking`, or by a thread with no Mutator");
  self->barrier_.before_store(*self, slot, value);
}

void ThreadLog::charge(std::size_t slots) {
  ThreadLog& self = *current_log;
  self.unreported_charges_ += slots;
  if (self.unreported_charges_ < LogBuffer::kCapacity) return;
  self.barrier_.charge(std::exchange(self.unreported_charges_, 0));
  self.raise_alarm_if_needed();
}

// A barrier that uses this clears no log bit, so the bit tells whether the slot is old.
void ThreadLog::enqueue_old_value(const Ref& slot) noexcept {
  if (!LogBits::is_unlogged(slot)) return;
  race_point();
  const Ref old_value = load_ref(slot);
  race_point();
  if (is_object(old_value) && barrier_.satb->filter(target_of(old_value))) enqueue(old_value);
}

void ThreadLog::raise_alarm_if_needed() {
  if (barrier_.needs_collector()) alarm_.store(0, std::memory_order_relaxed);
}

}  // namespace tessera::internals
