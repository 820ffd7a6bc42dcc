#pragma once

#include <tessera/runtime/collectors/toolkit/evacuation/evacuation_totals.hpp>
#include <tessera/runtime/collectors/toolkit/evacuation/plab.hpp>

namespace tessera::internals {

struct Destinations {
  Space& survivors;
  Space& old;
  SpaceLimits survivor_limits{};
  unsigned tenuring_age = 0;    // an object that has survived this many pauses goes to `old`
  Space* old_leaves = nullptr;  // if there is one, it takes the objects with no references instead

  /// Young objects leave this many regions free. Only the copying of old ones makes room in a full
  /// heap, and with no region to start from it could not.
  std::size_t reserve = 0;
  SpaceLimits old_limits{};
};

/// One copying thread's PLABs, and its choice among them for each cohort.
class Plabs {
 public:
  Plabs(const Destinations& to, const Placement& placement, EvacuationTotals& totals)
      : survivors_{to.survivors, to.survivor_limits, 1},
        old_{to.old, to.old_limits, 0},
        old_leaves_{to.old_leaves != nullptr ? *to.old_leaves : to.old, to.old_limits, 0},
        no_room_{to.old, {}, 0},
        promoting_{&old_, to.old_leaves != nullptr ? &old_leaves_ : &old_},
        reserve_{to.reserve},
        placement_{placement},
        totals_{totals} {
    plab_for_.fill(promoting_);
    for (unsigned age = 0; age < to.tenuring_age; ++age) {
      plab_for_[cohort_of(Origin::early_eden, age)].fill(&survivors_);
      plab_for_[cohort_of(Origin::young, age)].fill(&survivors_);
    }
  }

  Plab* wanted_for(unsigned cohort, bool is_leaf) const { return plab_for_[cohort][is_leaf]; }

  /// That PLAB, or another, with room for the object. Null if there is none.
  Plab* make_room(Address object, const Plab* wanted, std::size_t size, bool is_leaf,
                  Origin origin) {
    const bool had_room = wanted->fits(size);
    Plab* const plab = choose(wanted, size, is_leaf, origin);
    // The object that opens a buffer stands for all that will be copied into it.
    if (plab != nullptr && !had_room && placement_.counts_crossings()) {
      totals_.crossings.add(plab->unused().size(),
                            placement_.share_apart_from(object, plab->unused()));
    }
    return plab;
  }

  /// From here on this thread promotes everything. It completes the totals.
  void close_survivors() {
    for (unsigned cohort = 0; cohort < kCohorts; ++cohort) {
      if (plab_for_[cohort].front() != &survivors_) continue;
      plab_for_[cohort] = promoting_;
      totals_.aged[cohort] = totals_.survived[cohort];
    }
  }

 private:
  using ByLeaf = std::array<Plab*, 2>;

  Plab* choose(const Plab* wanted, std::size_t size, bool is_leaf, Origin origin) {
    if (wanted == &no_room_) return nullptr;
    const std::size_t keep_free = origin == Origin::old ? 0 : reserve_;
    if (wanted == &survivors_) {
      if (survivors_.make_room(size, keep_free)) return &survivors_;
      close_survivors();
    }
    if (promoting_[is_leaf]->make_room(size, keep_free)) return promoting_[is_leaf];
    if (old_.make_room(size, keep_free)) return &old_;
    // Young objects would otherwise fill the buffers that old ones take from the reserve.
    if (keep_free != 0) {
      close_survivors();
      std::fill_n(plab_for_.begin(), cohort_of(Origin::old, 0), ByLeaf{&no_room_, &no_room_});
    }
    return nullptr;
  }

  Plab survivors_;
  Plab old_;
  Plab old_leaves_;
  Plab no_room_;  // stays empty
  ByLeaf promoting_;
  std::array<ByLeaf, kCohorts> plab_for_;
  std::size_t reserve_;
  const Placement& placement_;
  EvacuationTotals& totals_;
};

}  // namespace tessera::internals
