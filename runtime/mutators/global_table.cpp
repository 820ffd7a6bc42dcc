#include <tessera/regions/forks.hpp>
#include <tessera/runtime/mutators/mutator_state.hpp>

namespace tessera {

GlobalTable::Cell& GlobalTable::acquire(RootKind kind) {
  reclaim();
  const std::scoped_lock lock{mutex_};
  if (free_.empty()) free_.push_back(&cells_.emplace_back());
  Cell& cell = *free_.back();
  free_.pop_back();
  cell.kind = kind;
  cell.table = this;
  if (kind == RootKind::pin) pins_.insert(&cell);
  return cell;
}

// The release pairs with the acquire in `reclaim`, and publishes the link.
void GlobalTable::release(Cell& cell) {
  ++thread_sharing.atomics;
  cell.next_released = released_.load(std::memory_order_relaxed);
  while (!released_.compare_exchange_weak(cell.next_released, &cell, std::memory_order_release,
                                          std::memory_order_relaxed)) {
  }
}

void GlobalTable::reclaim() {
  if (released_.load(std::memory_order_relaxed) == nullptr) return;
  const std::scoped_lock lock{mutex_};
  for (Cell* cell = released_.exchange(nullptr, std::memory_order_acquire); cell != nullptr;
       cell = cell->next_released) {
    cell->ref = Ref::null;
    if (cell->kind == RootKind::pin) pins_.erase(cell);
    free_.push_back(cell);
  }
}

std::size_t GlobalTable::in_use() {
  reclaim();
  const std::scoped_lock lock{mutex_};
  return cells_.size() - free_.size();
}

void GlobalTable::Cell::make_recent() {
  refuse_forked_child();
  MutatorState* const writer = running_mutator();
  if (writer == nullptr) fail("a Global was set inside `blocking`, or by a thread with no Mutator");
  if (!is_recent.exchange(true, std::memory_order_relaxed)) writer->recent_globals.push_back(this);
}

}  // namespace tessera
