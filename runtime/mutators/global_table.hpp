#pragma once

#include <array>
#include <deque>
#include <mutex>
#include <string_view>
#include <unordered_set>
#include <vector>

#include <tessera/regions/address.hpp>
#include <tessera/regions/sharing.hpp>

namespace tessera {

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
  /// On a line of its own, so that threads which write their own Globals share nothing.
  struct alignas(kCacheLine) Cell {
    Ref ref = Ref::null;
    std::atomic<bool> is_recent = false;
    RootKind kind = RootKind::handle;
    GlobalTable* table = nullptr;
    Cell* next_released = nullptr;

    void store(Ref value) {
      store_ref(ref, value);
      if (!is_recent.load(std::memory_order_relaxed) && is_object(value)) make_recent();
    }

    void make_recent();
  };

  /// Cells that a young pause must see: written since the last one, or pointing to its survivors.
  /// Each thread lists those that it was the first to write.
  using Recent = std::vector<Cell*>;

  Cell& acquire(RootKind kind);

  /// Only notes the cell, so any thread may call it at any time, even during a pause.
  void release(Cell& cell);

  /// Frees the cells that have been released. Each pause does this first.
  void reclaim();
  std::size_t in_use();

  /// The rest is for pauses.
  std::deque<Cell>& all() { return cells_; }
  const std::unordered_set<Cell*>& pins() const { return pins_; }

  /// The list of the threads that have left.
  Recent& adopted() { return adopted_; }
  void adopt(const Recent& cells) { adopted_.insert(adopted_.end(), cells.begin(), cells.end()); }

  template <class Keep>
  static void keep_if(Recent& cells, Keep keep) {
    std::erase_if(cells, [&](Cell* cell) {
      const bool stays = is_object(cell->ref) && keep(target_of(cell->ref));
      cell->is_recent.store(stays, std::memory_order_relaxed);
      return !stays;
    });
  }

 private:
  std::atomic<Cell*> released_ = nullptr;
  CountedMutex mutex_;  // among running mutators
  std::deque<Cell> cells_;
  std::vector<Cell*> free_;
  Recent adopted_;
  std::unordered_set<Cell*> pins_;
};

}  // namespace tessera
