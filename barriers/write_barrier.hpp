#pragma once

#include <limits>
#include <string_view>

#include <tessera/barriers/log_tables.hpp>
#include <tessera/barriers/satb/satb_queue.hpp>
#include <tessera/regions/mark_bitmap.hpp>
#include <tessera/regions/region.hpp>

namespace tessera::internals {

class CardTables;
class LoadBarrier;
class RememberedSets;
class ThreadLog;

/// How one heap learns which of its old slots have changed. Unless cards are marked inline, each
/// store tests its slot's log bit, and comes here only if the slot is unlogged. The barrier then
/// adds the slot to the slot log, or notes the store in a way of its own that it turns into slots
/// in the next pause.
class WriteBarrier {
 public:
  virtual ~WriteBarrier() = default;

  /// The slow path, on the thread that is about to store. It must not collect, poll or throw.
  virtual void before_store(ThreadLog& log, Ref& slot, Ref value) = 0;

  /// The slot log: old slots that have been written since the last young pause, or that point to
  /// its survivors. It is the young generation's remembered set.
  BufferQueue& slots() { return slots_; }

  /// The work that waits for the next pause, in slots. More than the limit brings that pause on.
  virtual std::size_t pending_slots() const { return slots_.length(); }
  bool is_long() const {
    const std::size_t pending = pending_slots();
    const std::size_t charged = charged_slots_.load(std::memory_order_relaxed);
    return pending > slot_limit || (charged != 0 && pending + charged > charge_limit_);
  }
  virtual bool needs_collector() const { return is_long(); }

  /// A pause visits a recent Global and then reviews it, and each has a cache line of its own.
  static constexpr std::size_t kSlotsPerGlobal = 3;
  static constexpr std::size_t kSlotsPerHash = 2;

  /// The slots of a stack lie together, and most of their targets stay where they are.
  static constexpr std::size_t kStackSlotsPerSlot = 8;

  /// Other work that a program leaves for the next young pause is charged as so many slots. It
  /// brings that pause on only if the collector has set an allowance, in the pause before.
  void charge(std::size_t slots) { charged_slots_.fetch_add(slots, std::memory_order_relaxed); }
  void allow_charges(std::size_t slots) {
    charged_slots_.store(0, std::memory_order_relaxed);
    charge_limit_ = slots_.length() + slots;
  }

  /// False if a pause may find much more than `pending_slots` said.
  virtual bool counts_every_store() const { return true; }

  /// Runs `work(worker, i)` for each i below `count`, as a phase of the pause. Fewer than `grain`
  /// are not worth a worker.
  using ForEach = std::function<void(std::string_view phase, std::size_t count, std::size_t grain,
                                     const std::function<void(unsigned, std::size_t)>& work)>;

  struct Findings {
    LogBuffers slots;
    std::size_t cards = 0;
  };

  /// In a young pause: the slots that the barrier has noted outside the slot log.
  virtual Findings find_slots(RememberedSets& /*sets*/, unsigned /*workers*/,
                              const ForEach& /*for_each*/) {
    return {};
  }

  /// For the verifier: whether `find_slots` would look at this slot.
  virtual bool has_noted(Address /*slot*/) const { return false; }

  /// In a pause: a trace of the whole heap has made all that is pending useless.
  virtual void discard_pending() { slots_.take_all(); }

  /// In a pause: these regions have been freed or made old, or their objects have moved.
  virtual void reset(Range /*regions*/) {}

  /// A barrier that reads old objects hears of each old region's final marks, before the class of
  /// anything unmarked is unloaded.
  virtual bool reads_old_objects() const { return false; }
  virtual void adopt_marks(RegionIndex /*region*/, const MarkBitmap& /*marks*/) {}

  /// Null, unless stores are to mark these cards inline in place of testing the log bit.
  virtual const CardTables* inline_cards() const { return nullptr; }

  // These change only in pauses. Every slow path reads them, so they have a cache line that the
  // queue does not write.
  LogTables log_tables;
  LoadBarrier* loads = nullptr;  // if the collector moves objects beside the program
  SatbQueue* satb = nullptr;
  std::size_t slot_limit = std::numeric_limits<std::size_t>::max();

 private:
  std::size_t charge_limit_ = std::numeric_limits<std::size_t>::max();
  alignas(kCacheLine) BufferQueue slots_;
  std::atomic<std::size_t> charged_slots_ = 0;
};

}  // namespace tessera::internals
