#pragma once

#include <tessera/barriers/write_barrier.hpp>

namespace tessera::internals {

/// One thread's part of the write barrier: its buffers for the slot log and the SATB queue.
class ThreadLog {
 public:
  /// It sets `alarm` to zero when so much is pending that the collector must act.
  ThreadLog(WriteBarrier& barrier, std::atomic<Address>& alarm)
      : barrier_{barrier}, alarm_{alarm}, slots_{barrier.slots()} {}

  /// Chooses the log that this thread's stores use.
  static void make_current(ThreadLog* log);
  static const ThreadLog* current();

  /// Passes a store to an unlogged slot on to the barrier of this thread's heap.
  static void slow_path(Ref& slot, Ref value) noexcept;

  /// WriteBarrier::charge for the heap in which this thread is running, a buffer's worth at a time.
  static void charge(std::size_t slots);

  const WriteBarrier& barrier() const { return barrier_; }

  void add_slot(const Ref& slot) {
    if (slots_.add(pack(address_of(&slot)))) raise_alarm_if_needed();
  }

  /// These two need an SATB queue to be attached. The second takes what an old slot is about to
  /// lose, if that passes the queue's filter.
  void enqueue(Ref object) {
    satb_.point_to(barrier_.satb->buffers);
    if (satb_.add(static_cast<Word>(object))) raise_alarm_if_needed();
  }
  void enqueue_old_value(const Ref& slot) noexcept;

  void flush_satb() { satb_.flush(); }
  void flush() {
    slots_.flush();
    satb_.flush();
  }

 private:
  void raise_alarm_if_needed();

  WriteBarrier& barrier_;
  std::atomic<Address>& alarm_;
  BufferWriter slots_;
  BufferWriter satb_;
  std::size_t unreported_charges_ = 0;
};

}  // namespace tessera::internals
