#pragma once

#include <tessera/barriers/remembered_sets.hpp>
#include <tessera/regions/bump_space.hpp>
#include <tessera/runtime/collectors/toolkit/card_scanner.hpp>
#include <tessera/runtime/collectors/toolkit/marker.hpp>

namespace tessera {

/// The memory of a generational collector. It keeps three things in step for each region: its kind,
/// its rank, and its log bits, which are clear in young regions and armed in old ones. Under
/// the card barrier, a free region's cards are clean, but for those of islands.
class Generations {
 public:
  /// Freeing or promoting fewer takes less time than a worker does to come.
  static constexpr std::size_t kRegionsPerWorker = 64;

  Generations(Toolkit& toolkit, std::size_t lanes);

  BumpSpace& eden() { return eden_; }
  BumpSpace& survivors() { return survivors_; }
  BumpSpace& old() { return old_; }
  RememberedSets& remembered() { return remembered_; }
  CardScanner* cards() { return cards_ ? &*cards_ : nullptr; }  // null under field logging
  PerRegion<Rank>& ranks() { return remembered_.ranks(); }

  Range take_humongous(std::size_t size, std::size_t keep_free);

  /// A humongous array is old from the start, and is armed a part at a time as it is zeroed.
  void on_new_slots(Range slots);

  /// For each new region of an old space other than `old()`.
  enum class Contents : std::uint8_t { any, leaves };
  void make_old(RegionIndex region, Contents contents = Contents::any);
  Contents contents_of(RegionIndex old_region) const { return contents_[old_region]; }

  /// Rises with the time at which a region became old.
  std::uint64_t birth_of(RegionIndex old_region) const { return births_[old_region]; }

  /// The first half of Eden, whose survival is measured apart.
  std::size_t early_regions() const { return toolkit_.regions.count(RegionKind::eden) / 2; }

  /// The rest is for pauses. This one empties the young spaces: Eden first, in order.
  std::vector<RegionIndex> take_young();
  void promote(RegionIndex region);
  void release(RegionIndex region);

  /// A vacant region is young between pauses, ready to be Eden. During an evacuation it is
  /// untracked, ready to be old. So taking it never changes a rank that others are reading.
  void rank_vacant_regions(Rank rank);

  /// Makes ordinary objects of the islands that old regions have been filled past.
  void absorb_islands();

  /// Adds the slots of these old objects to the remembered sets, as scanning them would.
  void remember_slots_of(std::size_t lane, Range objects);

  /// Frees each humongous object for which `is_dead(region)` holds, which workers call at once.
  void free_humongous_if(const Team& team, const std::function<bool(RegionIndex)>& is_dead);

  /// No young pause will free the humongous objects that there are now.
  void leave_humongous_to_marking();

  /// Marks and compacts the whole heap, which leaves only old, humongous and vacant regions.
  Survivors compact(const Team& team, Marker& marker, std::uint64_t soft_cutoff);

  /// Between marking the whole heap and sweeping it: drops the logged slots of dead objects, and
  /// frees the dead humongous ones.
  void forget_unmarked(const Team& team, const Marker& marker);

 private:
  void make_young(RegionIndex region);
  void disarm(RegionIndex region);
  bool is_in_marked_object(Address slot) const;

  Toolkit& toolkit_;
  RememberedSets remembered_;
  std::optional<CardScanner> cards_;
  PerRegion<std::uint8_t> may_be_armed_;
  PerRegion<Contents> contents_{toolkit_.geometry};
  PerRegion<std::uint64_t> births_{toolkit_.geometry};
  std::atomic<std::uint64_t> old_regions_made_ = 0;
  BumpSpace eden_;
  BumpSpace survivors_;
  BumpSpace old_;

  CountedMutex humongous_mutex_;  // outside pauses
  std::vector<RegionIndex> humongous_;
};

}  // namespace tessera
