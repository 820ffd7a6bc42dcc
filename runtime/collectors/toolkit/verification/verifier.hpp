#pragma once

#include <functional>
#include <string_view>

#include <tessera/regions/mark_bitmap.hpp>
#include <tessera/runtime/references/references.hpp>
#include <tessera/runtime/world/pause.hpp>

namespace tessera::internals {

/// A reference that the verifier found. The first two are zero for a root, and `target` for null.
struct Edge {
  Address holder = 0;
  Address slot = 0;
  Address target = 0;
};

/// Says what is wrong with an edge by a collector's own rules, or nothing.
using EdgeRule = std::function<std::string_view(Edge)>;

/// A copy of the slots in a queue, for a rule to search.
class SlotSet {
 public:
  explicit SlotSet(std::vector<Word> slots) : slots_{std::move(slots)} {
    std::ranges::sort(slots_);
  }
  explicit SlotSet(BufferQueue& queue) : SlotSet{queue.entries()} {}
  bool contains(Address slot) const { return std::ranges::binary_search(slots_, pack(slot)); }

 private:
  std::vector<Word> slots_;
};

/// Follows every reference from the roots, on one thread and with no code of the collectors. Each
/// must lead to a whole object in a region that is in use, and satisfy `rule`. Otherwise it ends
/// the process, naming the type and the field that hold the reference.
void verify_heap(const RegionTable& regions, Pause& pause, const EdgeRule& rule = {});

/// Once references are cleared, everything reachable in the regions of a trace must be marked.
void verify_marks(const RegionTable& regions, const MarkBitmap& marks, const Liveness& trace,
                  Pause& pause);

}  // namespace tessera::internals
