#include <utility>

#include <tessera/barriers/access.hpp>
#include <tessera/regions/os/forks.hpp>
#include <tessera/regions/race_points.hpp>
#include <tessera/runtime/roots/thread_roots.hpp>

namespace tessera::internals {

GlobalTable::Cell& GlobalTable::acquire(RootKind kind) {
  reclaim();
  const std::scoped_lock lock{mutex_};
  if (with_room_.empty()) add_block();
  Block& block = *with_room_.back();
  Cell& cell = *block.free;
  if (kind == RootKind::pin) pins_.insert(&cell);
  cell.kind = kind;
  block.free = cell.next;
  if (block.free == nullptr) with_room_.pop_back();
  if (block.in_use++ == 0) --empty_blocks_;
  ++in_use_;
  return cell;
}

void GlobalTable::add_block() {
  account_.require_room();
  Block& block = *blocks_.emplace_back(std::make_unique<Block>());
  for (Cell& cell : block.cells) {
    cell.table = this;
    cell.block = &block;
    cell.next = std::exchange(block.free, &cell);
  }
  with_room_.push_back(&block);
  ++empty_blocks_;
  account_.add(sizeof(Block));
}

// The release pairs with the acquire in `reclaim`, and publishes the link.
void GlobalTable::release(Cell& cell) {
  ++thread_sharing.atomics;
  cell.next = released_.load(std::memory_order_relaxed);
  while (!released_.compare_exchange_weak(cell.next, &cell, std::memory_order_release,
                                          std::memory_order_relaxed)) {
  }
}

void GlobalTable::reclaim() {
  if (released_.load(std::memory_order_relaxed) == nullptr) return;
  const std::scoped_lock lock{mutex_};
  for (Cell* cell = released_.exchange(nullptr, std::memory_order_acquire); cell != nullptr;) {
    save_for_scan(*cell);
    store_ref(cell->ref, Ref::null);
    if (cell->kind == RootKind::pin) pins_.erase(cell);
    Block& block = *cell->block;
    if (block.free == nullptr) with_room_.push_back(&block);
    if (--block.in_use == 0) ++empty_blocks_;
    --in_use_;
    cell = std::exchange(cell->next, std::exchange(block.free, cell));
  }
}

void GlobalTable::adopt(const Recent& cells) {
  const std::scoped_lock lock{mutex_};
  adopted_.insert(adopted_.end(), cells.begin(), cells.end());
}

std::size_t GlobalTable::in_use() {
  reclaim();
  const std::scoped_lock lock{mutex_};
  return in_use_;
}

bool GlobalTable::is_pinned(Ref object) {
  reclaim();
  const std::scoped_lock lock{mutex_};
  return std::ranges::any_of(pins_, [&](Cell* cell) { return access::load(cell->ref) == object; });
}

// It waits for a share of the blocks to be empty, which pays for going through all of them.
GlobalTable::Blocks GlobalTable::shrink(std::span<ThreadRoots* const> threads) {
  const std::scoped_lock lock{mutex_};
  if (empty_blocks_ <= 1 + blocks_.size() / 8 || is_scanning() || has_retired()) return {};
  const auto drop_from = [](Recent& cells) {
    std::erase_if(cells, [](const Cell* cell) { return cell->block->in_use == 0; });
    cells.shrink_to_fit();
  };
  drop_from(adopted_);
  std::ranges::for_each(by_batch_, drop_from);
  for (ThreadRoots* thread : threads) drop_from(thread->recent_globals);
  const auto is_empty = [](const auto& block) { return block->in_use == 0; };
  std::erase_if(with_room_, is_empty);
  Blocks emptied;
  for (auto& block : std::exchange(blocks_, {}))
    (is_empty(block) ? emptied : blocks_).push_back(std::move(block));
  account_.remove(std::exchange(empty_blocks_, 0) * sizeof(Block));
  pins_.rehash(0);
  return emptied;
}

// A second writer may go ahead as soon as the flag is set, so the old value is saved before that.
void GlobalTable::Cell::make_recent(Ref value) {
  if (!is_object(value) && !table->is_scanning()) return;
  refuse_forked_child();
  if (table->is_scanning()) {
    const std::scoped_lock lock{table->mutex_};
    table->save_for_scan(*this);
  }
  race_point();
  if (!is_object(value)) return;
  ThreadRoots* const writer = ThreadRoots::running;
  if (writer == nullptr) fail("a Global was set inside `blocking`, or by a thread with no Mutator");
  if (is_recent().exchange(true, std::memory_order_acq_rel)) return;
  writer->recent_globals.push_back(this);
  ThreadLog::charge(WriteBarrier::kSlotsPerGlobal);
}

}  // namespace tessera::internals
