#pragma once

#include <tessera/runtime/collectors/policy/batching.hpp>
#include <tessera/runtime/collectors/toolkit/young_collection.hpp>

namespace tessera::regional {

/// Generations, with the batches of old regions that wait for a mixed pause.
class BatchedGenerations : public Generations {
 public:
  BatchedGenerations(Toolkit& toolkit, std::size_t lanes)
      : Generations{toolkit, lanes},
        toolkit_{toolkit},
        regions_{toolkit.regions},
        old_leaves_{toolkit.regions, RegionKind::old,
                    [this](RegionIndex i) { make_old(i, Contents::leaves); }} {}

  /// In place of any that were waiting.
  void set_batches(std::vector<policy::Batch> batches);

  std::span<const policy::Batch> waiting_batches() const {
    return std::span{batches_}.subspan(next_batch_);
  }
  BufferQueue& slots_into_waiting_batch(std::size_t n) {
    return remembered().batch(next_batch_ + n);
  }

  /// Hands the next few to an evacuation.
  OldRegions take_batches(std::size_t count);

  /// Makes every young region old where it stands, with no trace: its dead objects wait for the
  /// next marking. They are safe to walk, since all were reachable at some time after the last
  /// pause. Returns those whose slots someone must now look through.
  std::vector<RegionIndex> promote_in_place(const Team& team);

  /// Does that, where no evacuation follows.
  void remember_slots_in(const Team& team, std::span<const RegionIndex> promoted);

  /// Before marking: islands whose pins have gone become old objects, which it can find dead.
  void expose_unpinned_islands();

  /// Where objects with no references are promoted to, or null in a heap of few regions. They tend
  /// to die at other ages than the rest, which leaves more regions all dead or all alive, and no
  /// rebuild has to read them.
  Space* old_leaves() { return regions_.capacity() >= 64 ? &old_leaves_ : nullptr; }

  /// Later promotions go to regions that are free now.
  void close_old_regions() {
    old().take_regions();
    old_leaves_.take_regions();
  }

 private:
  Toolkit& toolkit_;
  const RegionTable& regions_;
  BumpSpace old_leaves_;
  std::vector<policy::Batch> batches_;
  std::size_t next_batch_ = 0;
};

}  // namespace tessera::regional
