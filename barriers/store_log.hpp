#pragma once

#include <functional>
#include <limits>

#include <tessera/barriers/log_buffer.hpp>

namespace tessera {

class CardTables;

/// What the barrier does with the reference that the first store to a slot overwrites.
enum class OldValues : std::uint8_t {
  ignored,
  logged,       // for marking, which does not mind repeats
  logged_once,  // for reference counting, at the price of an atomic instruction
};

/// Where the logs of a heap's threads meet. The plain members change only in pauses.
struct StoreLogs {
  /// Scanning a card takes about as long as visiting this many slots.
  static constexpr std::size_t kSlotsPerCard = 16;

  /// Overwritten references that may wait for marking before mutators must take some themselves.
  static constexpr std::size_t kLongestBacklog = std::size_t{1} << 19;

  /// Old slots that were written since the last young pause, or that point to its survivors.
  BufferQueue slots;

  /// What those slots held before.
  BufferQueue overwritten;

  // Every slow path reads this, so it stays off the lines that the queues write.
  alignas(kCacheLine) OldValues old_values = OldValues::ignored;
  std::size_t slot_limit = std::numeric_limits<std::size_t>::max();

  /// Null under field logging.
  CardTables* cards = nullptr;
  std::atomic<std::size_t> kept_cards = 0;  // that refinement has left for the next pause

  std::atomic<std::size_t> refined_slots =
      0;  // that it has added to the batches' sets since the last

  /// During marking: whether marking might yet miss an object. Cards overwrite the same few over
  /// and over, and without this marking might never see an empty queue.
  std::function<bool(Address)> is_in_doubt;

  void reset_cards() {
    kept_cards.store(0, std::memory_order_relaxed);
    refined_slots.store(0, std::memory_order_relaxed);
  }

  std::size_t length() const {
    return slots.length() + refined_slots.load(std::memory_order_relaxed) +
           kSlotsPerCard * kept_cards.load(std::memory_order_relaxed);
  }

  bool is_long() const { return length() > slot_limit; }
  bool has_backlog() const { return overwritten.length() > kLongestBacklog; }

  /// Field logging overwrites each slot once between pauses, so only cards can make a backlog
  /// alone.
  bool needs_collector() const { return is_long() || (cards != nullptr && has_backlog()); }
};

/// The slow path of one thread's write barrier. It never collects.
class StoreLog {
 public:
  /// Sets `alarm` to zero when the logs have grown long enough to need a pause.
  StoreLog(StoreLogs& shared, std::atomic<Address>& alarm)
      : shared_{shared}, alarm_{alarm}, slots_{shared.slots}, overwritten_{shared.overwritten} {}

  /// Chooses the log that this thread's stores use.
  static void make_current(StoreLog* log);

  /// Records an armed slot that this thread is about to write, and disarms it.
  static void log(Ref& slot) noexcept;

  /// For the card barrier, during marking: hands over what an old slot is about to lose.
  static void log_overwritten(Ref& slot) noexcept;

  /// Hands marking an object that was read through a weak slot, which it does not trace.
  void keep_alive(Ref object) { overwritten_.add(static_cast<Word>(object)); }

  void flush_overwritten() { overwritten_.flush(); }
  void flush() {
    slots_.flush();
    overwritten_.flush();
  }

 private:
  bool disarm(Ref& slot);

  StoreLogs& shared_;
  std::atomic<Address>& alarm_;
  BufferWriter slots_;
  BufferWriter overwritten_;
};

}  // namespace tessera
