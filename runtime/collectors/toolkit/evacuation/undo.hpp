#pragma once

// An evacuation cannot simply stop, because the objects that it has not reached may refer to those
// that it has moved. But it can be taken back, in a time that goes with the work done so far.
//
// Copying changes nothing in an original except its header. So only the roots and the slots outside
// the collection set are logged, and a second trace from their old values finds every original that
// was copied. A log of the copies would be quicker to undo, but every pause would pay for it.

#include <tessera/runtime/collectors/toolkit/evacuation/collection_set.hpp>
#include <tessera/runtime/collectors/toolkit/workers/team.hpp>

namespace tessera {

/// What one worker has found in the slots that it may overwrite.
struct alignas(kCacheLine) UndoLog {
  struct Entry {
    Ref* slot;
    Ref before;
  };

  std::vector<Entry> entries;
};

/// Puts back the logged slots, and the headers of all that was copied. Each copy stays as a dead
/// object with null slots, since a remembered set may have heard of those. No object may have been
/// self-forwarded, other than an island.
void undo_evacuation(const Team& team, WorkPool& work, const CollectionSet& collection_set,
                     std::span<const UndoLog> logs);

}  // namespace tessera
