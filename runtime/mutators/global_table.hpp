#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include <tessera/regions/address.hpp>

namespace tessera {

/// The slots behind a heap's Global roots. A pause holds the mutex throughout, so a thread that is
/// not attached can still release a slot.
class GlobalTable {
 public:
  struct Cell {
    Ref ref = Ref::null;
    std::atomic<bool> is_recent = false;
    GlobalTable* table = nullptr;

    void store(Ref value) {
      store_ref(ref, value);
      if (!is_recent.load(std::memory_order_relaxed)) table->make_recent(*this);
    }
  };

  Cell& acquire();
  void release(Cell& cell);
  std::size_t in_use();

  /// The rest is for pauses.
  std::mutex& mutex() { return mutex_; }
  std::deque<Cell>& all() { return cells_; }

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

  std::mutex mutex_;
  std::deque<Cell> cells_;
  std::vector<Cell*> free_;
  std::vector<Cell*> recent_;
};

}  // namespace tessera
