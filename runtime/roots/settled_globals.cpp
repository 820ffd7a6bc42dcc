// What GlobalTable does for SettledRoots.

#include <algorithm>
#include <utility>

#include <tessera/barriers/remembered/remembered_sets.hpp>
#include <tessera/runtime/roots/thread_roots.hpp>

namespace tessera::internals {

// What a recent cell held when the scan began was visited in that pause, or has been saved since.
void GlobalTable::save_for_scan(Cell& cell) {
  if (!is_scanning() || cell.is_recent().load(std::memory_order_acquire)) return;
  if (const Ref ref = load_ref(cell.ref); is_object(ref)) lost_.push_back(ref);
}

void GlobalTable::review(Recent& cells, RememberedSets& sets) {
  const RegionView<const Rank> ranks = sets.ranks();
  std::vector<std::pair<Cell*, Rank>> into_batches;
  std::erase_if(cells, [&](Cell* cell) {
    const Rank rank = is_object(cell->ref) ? ranks.of(target_of(cell->ref)) : Rank::untracked;
    if (rank != Rank::untracked && sets.needs_root(target_of(cell->ref))) return false;
    cell->is_recent().store(false, std::memory_order_relaxed);
    if (is_batch(rank)) into_batches.emplace_back(cell, rank);
    return true;
  });
  if (into_batches.empty()) return;
  const std::scoped_lock lock{mutex_};
  for (const auto& [cell, rank] : into_batches) by_batch_[batch_of(rank)].push_back(cell);
}

void GlobalTable::recall(std::size_t batch) {
  for (Cell* cell : std::exchange(by_batch_[batch], {})) {
    if (cell->is_recent().load(std::memory_order_relaxed)) continue;
    cell->is_recent().store(true, std::memory_order_relaxed);
    adopted_.push_back(cell);
  }
}

void GlobalTable::flip(std::span<ThreadRoots* const> threads,
                       std::span<const std::size_t> batches) {
  const auto retire = [&](Recent& cells) {
    if (!cells.empty()) retired_.push_back(std::exchange(cells, {}));
  };
  retire(adopted_);
  for (ThreadRoots* thread : threads) retire(thread->recent_globals);
  for (const std::size_t batch : batches) retire(by_batch_[batch]);
  has_retired_.store(!retired_.empty());
  side_ = 1 - side_;
}

// A store that comes after a cell was read here makes it recent by itself. Stores to a recent cell
// save nothing for marking, so the value is saved here first, as in `make_recent`.
std::size_t GlobalTable::review_some_retired(RememberedSets& sets,
                                             const std::function<Ref(Ref&)>& heal) {
  constexpr std::size_t kMostAtOnce = 64;
  if (!has_retired()) return 0;
  std::unique_lock lock{mutex_};
  if (retired_.empty()) return 0;
  const std::size_t left = less_by(retired_.back().size(), kMostAtOnce);
  std::vector<std::pair<Cell*, Ref>> taken;
  for (Cell* cell : std::span{retired_.back()}.subspan(left)) taken.emplace_back(cell, Ref::null);
  left == 0 ? retired_.pop_back() : retired_.back().resize(left);
  has_retired_.store(!retired_.empty());
  lock.unlock();

  for (auto& [cell, ref] : taken) {
    cell->recent_flags[1 - side_].store(false, std::memory_order_relaxed);
    ref = heal(cell->ref);
  }
  lock.lock();
  for (const auto& [cell, ref] : taken) {
    if (!is_object(ref)) continue;
    if (const Rank rank = sets.ranks().of(target_of(ref)); is_batch(rank)) {
      by_batch_[batch_of(rank)].push_back(cell);
    } else if (sets.needs_root(target_of(ref))) {
      save_for_scan(*cell);
      if (!cell->is_recent().exchange(true, std::memory_order_acq_rel)) adopted_.push_back(cell);
    }
  }
  return taken.size();
}

void GlobalTable::begin_scan() {
  unscanned_ = blocks_.size();
  is_scanning_.store(true);
}

void GlobalTable::end_scan() {
  lost_.clear();
  lost_.shrink_to_fit();
  is_scanning_.store(false);
}

bool GlobalTable::take_some(std::vector<Ref>& found) {
  constexpr std::size_t kMostLost = 256;
  if (!is_scanning()) return false;
  const std::scoped_lock lock{mutex_};
  if (!is_scanning()) return false;
  if (unscanned_ != 0) {
    for (const Cell& cell : blocks_[--unscanned_]->cells) found.push_back(load_ref(cell.ref));
  }
  const std::size_t left = less_by(lost_.size(), kMostLost);
  std::ranges::copy(std::span{lost_}.subspan(left), std::back_inserter(found));
  lost_.resize(left);
  if (unscanned_ == 0 && left == 0) end_scan();
  return true;
}

// A cell that is written from here on is recent, and its review will remember it.
bool GlobalTable::remember_some(RegionView<const Rank> ranks) {
  if (!is_scanning()) return false;
  const std::scoped_lock lock{mutex_};
  if (unscanned_ == 0) {
    end_scan();
    return false;
  }
  for (Cell& cell : blocks_[--unscanned_]->cells) {
    const Ref ref = load_ref(cell.ref);
    if (!is_object(ref) || !is_batch(ranks.of(target_of(ref)))) continue;
    by_batch_[batch_of(ranks.of(target_of(ref)))].push_back(&cell);
  }
  return true;
}

}  // namespace tessera::internals
