#pragma once

#include <array>
#include <deque>
#include <mutex>
#include <string_view>
#include <unordered_set>
#include <vector>

#include <tessera/regions/address.hpp>

namespace tessera {

enum class RootKind : std::uint8_t {
  local,
  static_field,
  constant,
  handle,
  runtime,
  monitor,
  callback,
  pin
};
inline constexpr std::array<std::string_view, 8> kRootKindNames{
    "local",   "static field", "constant", "native handle",
    "runtime", "held monitor", "callback", "pin"};

/// The slots behind a heap's Global roots.
class GlobalTable {
 public:
  struct Cell {
    Ref ref = Ref::null;
    std::atomic<bool> is_recent = false;
    RootKind kind = RootKind::handle;
    GlobalTable* table = nullptr;
    Cell* next_released = nullptr;

    void store(Ref value) {
      store_ref(ref, value);
      if (!is_recent.load(std::memory_order_relaxed)) table->make_recent(*this);
    }
  };

  Cell& acquire(RootKind kind);

  /// Only notes the cell, so any thread may call it at any time, even during a pause.
  void release(Cell& cell);

  /// Frees the cells that have been released. Each pause does this first.
  void reclaim();
  std::size_t in_use();

  /// The rest is for pauses.
  std::deque<Cell>& all() { return cells_; }
  const std::unordered_set<Cell*>& pins() const { return pins_; }

  /// The cells that a young pause must see: those written since the last, and those it kept here.
  const std::vector<Cell*>& recent() const { return recent_; }

  template <class Keep>
  void keep_recent_if(Keep keep) {
    std::erase_if(recent_, [&](Cell* cell) {
      const bool stays = is_object(cell->ref) && keep(target_of(cell->ref));
      cell->is_recent.store(stays, std::memory_order_relaxed);
      return !stays;
    });
  }

 private:
  void make_recent(Cell& cell);

  std::atomic<Cell*> released_ = nullptr;
  std::mutex mutex_;  // among running mutators
  std::deque<Cell> cells_;
  std::vector<Cell*> free_;
  std::vector<Cell*> recent_;
  std::unordered_set<Cell*> pins_;
};

}  // namespace tessera
