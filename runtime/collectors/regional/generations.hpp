#pragma once

#include <tessera/barriers/remembered_sets.hpp>
#include <tessera/runtime/collectors/regional/policy/old_selection.hpp>
#include <tessera/runtime/collectors/toolkit/toolkit.hpp>

namespace tessera::regional {

/// The regional collector's memory. It keeps three things in step for each region: its kind, its
/// rank, and its log bits, which are clear in young regions and armed in old ones.
class Generations {
 public:
  Generations(Toolkit& toolkit, std::size_t lanes);

  Space& eden() { return eden_; }
  Space& survivors() { return survivors_; }
  Space& old() { return old_; }
  RememberedSets& remembered() { return remembered_; }
  PerRegion<Rank>& ranks() { return remembered_.ranks(); }

  Range take_humongous(std::size_t size, std::size_t keep_free);

  /// A humongous array is old from the start, and is armed a part at a time as it is zeroed.
  void arm_humongous(Range slots);

  /// The rest is for pauses. This one empties the young spaces: Eden first, in order.
  std::vector<RegionIndex> take_young();
  void promote(RegionIndex region);
  void release(RegionIndex region);

  /// Frees each humongous object for which `is_dead(region)` holds. Returns the regions freed.
  template <class IsDead>
  std::size_t free_humongous_if(IsDead is_dead) {
    const std::size_t before = toolkit_.regions.count(RegionKind::humongous);
    std::erase_if(humongous_, [&](RegionIndex region) {
      if (!is_dead(region)) return false;
      release(region);
      return true;
    });
    return before - toolkit_.regions.count(RegionKind::humongous);
  }

  /// Queues old regions for mixed pauses, in place of any that were waiting.
  void set_batches(std::vector<policy::Batch> batches);
  std::span<const policy::Batch> waiting_batches() const {
    return std::span{batches_}.subspan(next_batch_);
  }
  BufferQueue& slots_into_waiting_batch(std::size_t n) {
    return remembered_.batch(next_batch_ + n);
  }
  void drop_batches(std::size_t count) { next_batch_ += count; }

  /// Whether a reference between old objects can matter to any remembered set.
  bool tracks_old_targets() const { return !humongous_.empty() || !waiting_batches().empty(); }

  /// Compaction needs every region, and leaves only old and humongous ones.
  void before_compaction();
  void after_compaction(const Team& team);

 private:
  void make_young(RegionIndex region);
  void make_old(RegionIndex region);

  Toolkit& toolkit_;
  RememberedSets remembered_;
  PerRegion<std::uint8_t> may_be_armed_;
  Space eden_;
  Space survivors_;
  Space old_;

  std::mutex humongous_mutex_;  // outside pauses
  std::vector<RegionIndex> humongous_;
  std::vector<policy::Batch> batches_;
  std::size_t next_batch_ = 0;
};

}  // namespace tessera::regional
