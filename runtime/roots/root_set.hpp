#pragma once

#include <algorithm>
#include <span>

#include <tessera/runtime/roots/global_table.hpp>
#include <tessera/runtime/roots/host_root_table.hpp>

namespace tessera::internals {

/// The roots of a stopped world, cut into pieces that workers can share out.
class RootSet {
 public:
  RootSet(std::span<ThreadRoots* const> threads, const HostRootTable& host, GlobalTable& table,
          RootScope which)
      : all_globals_{which == RootScope::all ? table.size() : 0} {
    if (which == RootScope::all) blocks_ = table.blocks();
    for (const ThreadRoots* thread : threads) {
      cut_up(thread->locals.slots(), stacks_);
      if (which == RootScope::recent) cut_up(Cells{thread->recent_globals}, recent_);
    }
    for (const std::span slots : host.slots(which, threads)) cut_up(slots, stacks_);
    if (which == RootScope::recent) cut_up(Cells{table.adopted()}, recent_);
  }

  std::size_t globals() const {
    std::size_t count = all_globals_;
    for (const Cells cells : recent_) count += cells.size();
    return count;
  }

  /// The Locals, and the host's slots.
  std::size_t stack_slots() const {
    std::size_t count = 0;
    for (const std::span slots : stacks_) count += slots.size();
    return count;
  }

  std::size_t pieces() const { return stacks_.size() + recent_.size() + blocks_.size(); }

  /// Visits the slots of one piece that refer to an object.
  template <class Visit>
  void for_each_in(std::size_t piece, Visit&& visit) const {
    const auto visit_object = [&](Ref& slot) {
      if (is_object(slot)) visit(slot);
    };
    if (piece < stacks_.size()) {
      std::ranges::for_each(stacks_[piece], visit_object);
    } else if (piece -= stacks_.size(); piece < recent_.size()) {
      for (GlobalTable::Cell* cell : recent_[piece]) visit_object(cell->ref);
    } else {
      for (GlobalTable::Cell& cell : blocks_[piece - recent_.size()]->cells) visit_object(cell.ref);
    }
  }

 private:
  using Cells = std::span<GlobalTable::Cell* const>;

  static constexpr std::size_t kPiece = 256;

  template <class T>
  static void cut_up(std::span<T> all, std::vector<std::span<T>>& pieces) {
    for (std::size_t at = 0; at < all.size(); at += kPiece)
      pieces.push_back(all.subspan(at, std::min(kPiece, all.size() - at)));
  }

  std::size_t all_globals_;  // zero if only the recent ones are wanted
  std::span<const std::unique_ptr<GlobalTable::Block>> blocks_;
  std::vector<std::span<Ref>> stacks_;  // of Locals, and of the host
  std::vector<Cells> recent_;
};

}  // namespace tessera::internals
