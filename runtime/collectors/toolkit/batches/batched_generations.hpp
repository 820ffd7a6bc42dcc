#pragma once

#include <tessera/runtime/collectors/policy/batching.hpp>
#include <tessera/runtime/collectors/toolkit/generations.hpp>

namespace tessera::internals {

/// Generations, with the batches of old regions that marking has chosen for evacuation.
class BatchedGenerations : public Generations {
 public:
  BatchedGenerations(Toolkit& toolkit, std::size_t writers);

  /// After marking: the old regions that it covered. No log holds a slot of one with nothing alive,
  /// since its objects were dead at the snapshot, and the logs of that time have been drained.
  std::vector<policy::OldRegion> marked_regions(const Marker& marker);

  /// Replaces any batches that were waiting.
  void set_batches(const Pause& pause, std::vector<policy::Batch> batches);

  std::span<const policy::Batch> waiting_batches() const {
    return std::span{batches_}.subspan(next_batch_);
  }
  std::size_t waiting_regions() const;
  std::size_t waiting_live_bytes() const;
  BufferQueue& slots_into_waiting_batch(std::size_t n) {
    return remembered().batch(next_batch_ + n);
  }

  /// As so many slots: see WriteBarrier::charge.
  std::size_t roots_into_waiting_batch(std::size_t n) const {
    return roots_.globals_into(next_batch_ + n) * WriteBarrier::kSlotsPerGlobal +
           roots_.stack_slots_into(next_batch_ + n) / WriteBarrier::kStackSlotsPerSlot;
  }

  /// The first waiting batch waits no longer. Returns its number, by which its remembered slots and
  /// roots go, and adds its regions to the list.
  std::size_t take_batch(const Pause& pause, std::vector<RegionIndex>& regions);

  /// The last few that were taken wait again.
  void put_back_batches(const Pause& pause, std::size_t count);

  /// Before marking: islands whose pins have gone become old objects, which it can find dead.
  void expose_unpinned_islands(const Pause& pause);

  /// Where objects with no references are promoted to, or null in a heap of few regions. They tend
  /// to die at other ages than the rest, which leaves more regions all dead or all alive, and no
  /// rebuild has to read them.
  Space* old_leaves() { return regions_.capacity() >= 64 ? &old_leaves_ : nullptr; }

  /// Later promotions go to regions that are free now.
  void close_old_regions(const Pause& /*pause*/) {
    old().take_regions();
    old_leaves_.take_regions();
  }

 private:
  void rank_batch(std::size_t batch);

  const GlobalTable& globals_;
  SettledRoots roots_;
  RegionTable& regions_;
  BumpSpace old_leaves_;
  std::vector<policy::Batch> batches_;
  std::size_t next_batch_ = 0;
};

}  // namespace tessera::internals
