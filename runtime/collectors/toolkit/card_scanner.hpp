#pragma once

// Turns dirty cards into remembered slots, so that the rest of a collector is the same under either
// barrier.
//
// A card says nothing of where its objects start, so an old region gets a bitmap of starts when it
// first has a dirty card, by a walk. After marking, the bitmap is replaced by the marks: a dead
// object's slots go stale and its class may be unloaded, so it must never be read again.

#include <tessera/barriers/card_tables.hpp>
#include <tessera/barriers/remembered_sets.hpp>
#include <tessera/runtime/collectors/toolkit/toolkit.hpp>

namespace tessera {

class CardScanner {
 public:
  struct Findings {
    LogBuffers slots;
    Duration elapsed{};
  };

  struct Sweep {
    std::size_t dirty = 0;
    std::size_t kept = 0;
  };

  CardScanner(Toolkit& toolkit, CardTables& tables, RememberedSets& remembered);

  /// Cleans every old card, and lists the slots on them whose targets are tracked.
  Findings take_slots(const Team& team);

  /// Beside the mutators, once all have left the secondary table: cleans that table. An edge into a
  /// batch is remembered, and a card with a young or humongous target is kept for the next pause.
  /// `poll` is called often, and ends the sweep if it is false.
  Sweep refine(std::size_t lane, const std::function<bool()>& poll);

  /// The regions in this range have been freed or made old, or their objects have moved.
  void reset(Range regions);

  /// For an old region whose marks are final, before anything that is unmarked goes.
  void adopt_marks(RegionIndex region);

 private:
  /// Extends a region's starts to `end`.
  void find_starts(RegionIndex region, Address end);
  bool refine_some(Range stripe, std::size_t lane, Sweep& sweep);
  bool refine_card(Address card, std::size_t lane);

  template <class Visit>
  void for_each_edge(Address card, Visit visit) const;

  Toolkit& toolkit_;
  CardTables& tables_;
  RememberedSets& remembered_;
  MarkBitmap starts_;
  PerRegion<Address> known_to_;  // each object that starts below this is in starts_, or is dead
  bool is_sweeping_ = false;     // otherwise the secondary table is clean
  std::vector<Address> swept_;
  std::mutex mutex_;  // between refinement and marking's thread
};

}  // namespace tessera
