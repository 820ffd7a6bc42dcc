#include <tessera/runtime/mutators/global_table.hpp>

namespace tessera {

GlobalTable::Cell& GlobalTable::acquire(RootKind kind) {
  const std::scoped_lock lock{mutex_};
  if (free_.empty()) free_.push_back(&cells_.emplace_back());
  Cell& cell = *free_.back();
  free_.pop_back();
  cell.kind = kind;
  cell.table = this;
  if (kind == RootKind::pin) pins_.insert(&cell);
  return cell;
}

void GlobalTable::release(Cell& cell) {
  const std::scoped_lock lock{mutex_};
  cell.ref = Ref::null;
  if (cell.kind == RootKind::pin) pins_.erase(&cell);
  free_.push_back(&cell);
}

std::size_t GlobalTable::in_use() {
  const std::scoped_lock lock{mutex_};
  return cells_.size() - free_.size();
}

void GlobalTable::make_recent(Cell& cell) {
  const std::scoped_lock lock{mutex_};
  if (!cell.is_recent.exchange(true, std::memory_order_relaxed)) recent_.push_back(&cell);
}

}  // namespace tessera
