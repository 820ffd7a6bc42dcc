#pragma once

// An evacuation cannot simply stop, because the objects that it has not reached may refer to those
// that it has moved. But it can be taken back, in a time that goes with the work done so far.
//
// Copying changes nothing in an original except its header. So only the roots and the slots outside
// the collection set are logged, and a second trace from their old values finds every original that
// was copied. A log of the copies would be quicker to undo, but every pause would pay for it.

#include <tessera/runtime/collectors/toolkit/evacuation/collection_set.hpp>
#include <tessera/runtime/collectors/toolkit/workers/team.hpp>

namespace tessera::internals {

/// What one worker has found in the slots that it may overwrite. It grows by pieces and keeps them,
/// because moving to a larger buffer would cost a pause three times the page faults.
class alignas(kCacheLine) UndoLog {
 public:
  struct Entry {
    Ref* slot;
    Ref before;
  };

  void clear() { size_ = 0; }
  void add(Entry entry) {
    if (size_ == pieces_.size() * kPiece) [[unlikely]]
      pieces_.push_back(std::make_unique_for_overwrite<Piece>());
    (*pieces_[size_ / kPiece])[size_ % kPiece] = entry;
    ++size_;
  }

  void list_pieces(std::vector<std::span<const Entry>>& all) const {
    for (std::size_t at = 0; at < size_; at += kPiece)
      all.emplace_back(pieces_[at / kPiece]->data(), std::min(kPiece, size_ - at));
  }

 private:
  static constexpr std::size_t kPiece = 256;
  using Piece = std::array<Entry, kPiece>;

  std::vector<std::unique_ptr<Piece>> pieces_;
  std::size_t size_ = 0;
};

/// Puts back the logged slots, and the headers of all that was copied. Each copy stays as a dead
/// object with null slots, since a remembered set may have heard of those. No object may have been
/// self-forwarded, other than an island.
void undo_evacuation(const Team& team, WorkPool& work, const CollectionSet& collection_set,
                     std::span<const UndoLog> logs);

}  // namespace tessera::internals
