#pragma once

#include <tessera/barriers/remembered/remembered_sets.hpp>
#include <tessera/regions/bump_space.hpp>
#include <tessera/runtime/collectors/toolkit/evacuation/collection_set.hpp>
#include <tessera/runtime/collectors/toolkit/generations/region_states.hpp>
#include <tessera/runtime/collectors/toolkit/marker.hpp>

namespace tessera::internals {

/// The memory of a generational collector: its spaces, its remembered sets, its humongous objects,
/// and the state of each region.
class Generations {
 public:
  /// Freeing or promoting fewer takes less time than a worker does to come.
  static constexpr std::size_t kRegionsPerWorker = 64;

  /// This many threads may add to the remembered sets at once.
  Generations(Toolkit& toolkit, std::size_t writers);

  BumpSpace& eden() { return eden_; }
  BumpSpace& survivor_space() { return survivor_space_; }
  BumpSpace& old() { return old_; }
  RegionStates& states() { return states_; }
  RememberedSets& remembered() { return remembered_; }

  Range take_humongous(std::size_t size, std::size_t keep_free);

  /// From Eden, unless the object is humongous or starts old. The old space may grow to
  /// `old_bytes`.
  Range take(MemoryRequest request, SpaceLimits limits, std::size_t old_bytes);

  /// The first half of Eden, whose survival is measured apart.
  std::size_t early_regions() const { return regions_.count(RegionKind::eden) / 2; }

  /// Empties the young spaces: Eden first, in order.
  std::vector<RegionIndex> take_young(const Pause& pause);

  /// All that is young, and these old regions.
  CollectionSet& form_collection_set(const Pause& pause, std::span<const RegionIndex> old);

  /// Makes regions that were young old where they stand. It adds nothing to the remembered sets.
  void promote_in_place(const Team& team, std::span<const RegionIndex> young);

  /// Makes ordinary objects of the islands that old regions have been filled past, except in
  /// the regions that are about to be freed.
  void absorb_islands(const Pause& pause, const std::function<bool(RegionIndex)>& is_leaving = {});

  /// Adds the slots of these old objects to the remembered sets, as an evacuation would when it
  /// scanned them.
  void remember_slots_of(const Pause& pause, std::size_t writer, Range objects);

  /// Frees each humongous object for which `is_dead(region)` holds, which workers call in parallel.
  void free_humongous_if(const Team& team, const std::function<bool(RegionIndex)>& is_dead);

  /// The first region of each humongous object. Like the next, it needs no pause.
  std::vector<RegionIndex> humongous_objects();

  /// Between evacuations: drops their stale referrers, and returns those that have none left.
  std::vector<RegionIndex> review_humongous();

  /// Frees these humongous objects, and returns how many regions they had. First the others forget
  /// their referrers in those and in the regions that are about to be freed too, since a review
  /// beside the program must not read memory that is in other hands.
  std::size_t free_humongous(std::vector<RegionIndex> dead,
                             const std::function<bool(RegionIndex)>& is_leaving);

  /// A stale referrer may lie in an extent that the heap has given back.
  void forget_unreadable_referrers(RegionIndex humongous);

  /// The humongous arrays with slots that have survived one young pause at most. Older ones
  /// are likely to live on. Each young pause may ask once.
  std::vector<RegionIndex> new_arrays_with_slots(const Pause& pause);

  /// No young pause will free the humongous objects that there are now.
  void leave_humongous_to_marking();

  /// Marks and compacts the whole heap, which leaves only old, humongous and vacant regions.
  Survivors compact(const Team& team, Marker& marker, std::uint64_t soft_cutoff);

  /// Between marking the whole heap and sweeping it: drops the logged slots of dead objects, and
  /// frees the dead humongous ones.
  void forget_unmarked(const Team& team, const Marker& marker);

 private:
  bool is_in_marked_object(Address slot) const;

  Toolkit& toolkit_;
  RegionTable& regions_ = toolkit_.regions;
  RegionStates states_{regions_, toolkit_.barrier};
  RememberedSets remembered_;
  CollectionSet collection_set_{toolkit_.geometry};
  BumpSpace eden_{regions_, RegionKind::eden, [this](RegionIndex i) { states_.make_young(i); }};
  BumpSpace survivor_space_{regions_, RegionKind::survivor,
                            [this](RegionIndex i) { states_.make_young(i); }};
  BumpSpace old_{regions_, RegionKind::old, [this](RegionIndex i) { states_.make_old(i); }};

  CountedMutex humongous_mutex_;  // outside pauses
  std::vector<RegionIndex> humongous_;
  PerRegion<std::uint8_t> pauses_as_new_{toolkit_.geometry};  // left for each humongous object
};

}  // namespace tessera::internals
