#pragma once

#include <tessera/barriers/remembered/rank.hpp>
#include <tessera/barriers/write_barrier.hpp>
#include <tessera/regions/region_table.hpp>

namespace tessera::internals {

enum class RegionState : std::uint8_t {
  free,
  young,
  old,
  on_probation,
  batched,
  in_collection_set,
  humongous
};

/// The one owner of what a region means to a generational collector. From a region's state follow
/// its rank, its log bits and what the barrier knows of it, and only this class sets those for
/// whole regions. Except after a compaction, it ends the process at any transition that is not in
/// this list:
///
///     free               to young, old or humongous, when it is taken
///     young              to in_collection_set; or to old, by promotion in place
///     old                to batched or on_probation; or to free, when nothing in it is alive
///     on_probation       to old or free
///     batched            to in_collection_set
///     in_collection_set  to free; or to old, if it is retained; or after an undo to old or batched
///     humongous          to free
///
/// Any threads may change the states of different regions at once.
class RegionStates {
 public:
  enum class Contents : std::uint8_t { any, leaves };

  RegionStates(RegionTable& regions, WriteBarrier& barrier)
      : regions_{regions}, barrier_{barrier} {}

  RegionView<const Rank> ranks() const { return ranks_.view(); }
  Rank rank_of(RegionIndex region) const { return ranks_[region]; }
  Contents contents_of(RegionIndex old_region) const { return entries_[old_region].contents; }

  /// Rises with the time at which a region became old.
  std::uint64_t birth_of(RegionIndex old_region) const { return entries_[old_region].birth; }
  std::uint64_t next_birth() const { return old_regions_made_.load(std::memory_order_relaxed); }

  /// For a region that a space, or a humongous object, has just taken from the table.
  void make_young(RegionIndex region);
  void make_old(RegionIndex region, Contents contents = Contents::any);
  void make_humongous(RegionIndex first);

  /// A humongous array is old from the start, and becomes unlogged a part at a time as it is
  /// zeroed.
  void on_new_slots(Range slots);

  /// These are for pauses.
  void begin_probation(RegionIndex region);
  void end_probation(RegionIndex region);
  void add_to_batch(RegionIndex region, std::size_t batch);
  void add_to_collection_set(RegionIndex region);
  void promote(RegionIndex region);

  /// Nothing alive may refer to the region.
  void release(RegionIndex region);

  /// These are for a collector that evacuates beside the program, and has two tables of log bits.
  /// Arming a young region makes it unlogged in the standby table, and needs no pause. The pause
  /// that swaps the tables can then promote it at next to no cost, or else evacuate it.
  void arm(RegionIndex young);
  void promote_armed(RegionIndex young);

  /// Needs no pause either. If the region has islands, a pause must have cleared its log bits.
  void release_evacuated(RegionIndex region);
  void clear_log_bits(RegionIndex region);

  /// A vacant region is young between pauses, ready to be Eden. During an evacuation in a pause it
  /// is untracked, ready to be old. So taking it never changes a rank that others are reading.
  void rank_vacant_regions(Rank rank);

  /// A compaction has replaced the region table, and the region starts again from its kind there.
  void start_afresh(RegionIndex region);

 private:
  struct Entry {
    RegionState state = RegionState::free;
    Contents contents = Contents::any;
    bool may_be_unlogged = false;  // A freed region keeps its log bits until it is young again.
    bool is_armed = false;
    std::uint64_t birth = 0;
  };

  void enter(RegionIndex region, RegionState state, Rank rank);
  void enter_old(RegionIndex region, Contents contents);
  void set_unlogged(RegionIndex region);

  RegionTable& regions_;
  WriteBarrier& barrier_;
  const RegionGeometry geometry_ = regions_.geometry();
  PerRegion<Entry> entries_{geometry_};
  PerRegion<Rank> ranks_{geometry_, Rank::untracked};  // apart, since every trace reads them
  std::atomic<std::uint64_t> old_regions_made_ = 0;
};

}  // namespace tessera::internals
