#pragma once

#include <array>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <unordered_set>
#include <vector>

#include <tessera/barriers/remembered/rank.hpp>
#include <tessera/regions/memory/native_tables.hpp>
#include <tessera/regions/region.hpp>
#include <tessera/regions/sharing.hpp>

namespace tessera::internals {

class RememberedSets;
struct ThreadRoots;

enum class RootKind : std::uint8_t {
  local,
  static_field,
  constant,
  handle,
  runtime,
  monitor,
  callback,
  pin,
  host
};
inline constexpr std::array<std::string_view, 9> kRootKindNames{
    "local",        "static field", "constant", "native handle", "runtime",
    "held monitor", "callback",     "pin",      "host"};

/// The slots behind a heap's Global roots.
class GlobalTable {
 public:
  struct Block;

  /// On a line of its own, so that threads which write their own Globals share nothing.
  struct alignas(kCacheLine) Cell {
    Ref ref = Ref::null;
    std::array<std::atomic<bool>, 2> recent_flags{};  // a flip changes sides, like LogTables
    RootKind kind = RootKind::handle;
    GlobalTable* table = nullptr;
    Block* block = nullptr;
    Cell* next = nullptr;  // among the released ones, or its block's free ones

    std::atomic<bool>& is_recent() { return recent_flags[table->side_]; }

    /// The acquire pairs with each write that sets the flag: its thread has saved the old value.
    void store(Ref value) {
      if (!is_recent().load(std::memory_order_acquire)) make_recent(value);
      store_ref(ref, value);
    }

    void make_recent(Ref value);
  };

  /// Cells are allocated and freed this many at a time. A free one holds null.
  struct Block {
    std::array<Cell, 255> cells;
    Cell* free = nullptr;
    std::size_t in_use = 0;
  };

  using Blocks = std::vector<std::unique_ptr<Block>>;

  /// Cells that a young pause must see: written since the last one, or pointing to its survivors.
  /// Each thread lists those that it was the first to write.
  using Recent = std::vector<Cell*>;

  explicit GlobalTable(NativeTables& account) : account_{account} {}

  /// Throws OutOfMemory.
  Cell& acquire(RootKind kind);

  /// Only notes the cell, so any thread may call it at any time, even during a pause.
  void release(Cell& cell);

  /// Frees the cells that have been released. Each pause does this first.
  void reclaim();
  std::size_t in_use();

  /// For the checked build. It reads every pin.
  bool is_pinned(Ref object);

  /// The rest is for collectors, and for pauses unless it says otherwise. This one takes out the
  /// blocks that have fallen empty.
  Blocks shrink(std::span<ThreadRoots* const> threads);
  std::span<const std::unique_ptr<Block>> blocks() const { return blocks_; }
  std::size_t size() const { return in_use_; }
  const std::unordered_set<Cell*>& pins() const { return pins_; }

  /// The list of the threads that have left.
  Recent& adopted() { return adopted_; }
  void adopt(const Recent& cells);

  /// After an evacuation: settles the cells of one list that may be. Workers may each take a list.
  void review(Recent& cells, RememberedSets& sets);

  /// For an evacuation beside the program. A flip *retires* the recent cells, and those that refer
  /// to these batches, in constant time for each list. None is recent afterwards.
  void flip(std::span<ThreadRoots* const> threads, std::span<const std::size_t> batches);
  bool has_retired() const { return has_retired_.load(); }

  /// Any threads may then share them out. `heal(slot)` brings a cell up to date, after which it is
  /// recent again or settled. Returns how many it took.
  std::size_t review_some_retired(RememberedSets& sets, const std::function<Ref(Ref&)>& heal);

  /// These are as in SettledRoots.
  void begin_scan();
  void end_scan();
  bool is_scanning() const { return is_scanning_.load(); }
  bool take_some(std::vector<Ref>& found);
  bool remember_some(RegionView<const Rank> ranks);
  void reset_batches(std::size_t count) { by_batch_ = std::vector<std::vector<Cell*>>(count); }
  void recall(std::size_t batch);
  std::size_t cells_into(std::size_t batch) const { return by_batch_[batch].size(); }

 private:
  void add_block();
  void save_for_scan(Cell& cell);

  std::size_t side_ = 0;  // each store reads it, so it is kept from the lines that change
  NativeTables& account_;
  alignas(kCacheLine) std::atomic<Cell*> released_ = nullptr;
  CountedMutex mutex_;  // among running mutators
  Blocks blocks_;
  std::vector<Block*> with_room_;
  std::size_t empty_blocks_ = 0;
  std::size_t in_use_ = 0;
  Recent adopted_;
  std::unordered_set<Cell*> pins_;

  std::atomic<bool> is_scanning_ = false;
  std::size_t unscanned_ = 0;  // blocks, from the first
  std::vector<Ref> lost_;      // by settled cells during the scan
  std::vector<std::vector<Cell*>> by_batch_;

  std::vector<Recent> retired_;
  std::atomic<bool> has_retired_ = false;
};

}  // namespace tessera::internals
