#pragma once

#include <tessera/barriers/loads/load_barrier.hpp>
#include <tessera/runtime/collectors/toolkit/batches/batched_generations.hpp>

namespace tessera::internals::concurrent {

/// What one evacuation is to free: the regions of its collection set, and its *candidates*, the
/// humongous objects that no old slot referred to. The load barrier guards all of them. A load of a
/// candidate copies nothing, and only shows that it is alive.
class FromSpace : detail::NonCopyable {
 public:
  FromSpace(Toolkit& toolkit, BatchedGenerations& generations)
      : toolkit_{toolkit}, generations_{generations} {}
  ~FromSpace() { unguard(); }

  /// These two come just before the flip, so that it has only Eden's last regions left to add.
  /// Marking may read the slots of a dead array, so beside it no array of references is freed.
  void add_young_so_far();
  void add_candidates(bool is_marking);

  /// In the flip. It empties the young spaces if it `takes_young`, and opens the gate.
  void complete(const Pause& pause, bool takes_young, std::span<const RegionIndex> old);

  const CollectionSet& collection_set() const { return set_; }
  bool holds(Address address) const { return set_.holds(address); }
  std::size_t early_regions() const { return early_regions_; }

  /// Any threads may call these while the trace goes on. A failure to claim the object leaves the
  /// winner's header in `header`.
  bool self_forward(Address object, Header& header);
  void retain(RegionIndex region);
  void note_revived(Address object);
  Reach reach(Address object) const;

  /// The logged slots of a candidate wait until it has been reached, so that a dead array keeps no
  /// young elements. This is true of such a slot.
  bool put_off(Address slot);
  bool may_put_off() const { return !candidates_.empty(); }

  /// In a pause: whether the slots that were put off must be gone through again.
  bool has_reached_put_off();

  /// In the pause that ends the trace: the retained regions become old, and the candidates that
  /// nothing has reached are dead.
  void settle(const Pause& pause, Marker& marker);

  /// A handshake must come between this and `free_some`.
  void unguard();

  /// For one thread at a time. False when all is free, and then the from-space is empty.
  bool free_some();
  std::size_t unfreed_regions() const { return unfreed_.load(std::memory_order_relaxed); }

  struct Outcome {
    std::size_t young_bytes = 0;
    std::size_t old_regions_freed = 0;
    std::size_t humongous_regions_freed = 0;
  };
  Outcome take_outcome() { return std::exchange(outcome_, {}); }

 private:
  struct Flags {
    std::atomic<bool> is_retained = false;
    std::atomic<bool> has_revived = false;
    std::atomic<bool> has_slots_put_off = false;
  };

  void add(RegionIndex region, Origin origin);
  void set_candidate_at(RegionIndex first, Address candidate);
  bool is_reached(Address candidate) const;
  bool is_leaving(RegionIndex i) const { return set_.has_region(i) && !flags_[i].is_retained; }
  void free(RegionIndex region);
  void repair(RegionIndex region);

  Toolkit& toolkit_;
  BatchedGenerations& generations_;
  RegionTable& regions_ = toolkit_.regions;
  const RegionGeometry geometry_ = toolkit_.geometry;
  CollectionSet set_{geometry_};
  PerRegion<Flags> flags_{geometry_};
  std::size_t eden_regions_ = 0;  // that were added before the flip
  std::size_t early_regions_ = 0;
  bool has_old_ = false;
  bool is_marking_ = false;
  std::vector<RegionIndex> candidates_;
  PerRegion<Word> candidate_at_{geometry_};  // packed; zero where no slot is to be put off
  unsigned rounds_ = 0;
  std::vector<RegionIndex> dead_humongous_;
  std::optional<LoadBarrier::OpenGate> gate_;

  std::mutex mutex_;
  std::vector<RegionIndex> retained_;

  std::atomic<std::size_t> unfreed_ = 0;  // the first regions of the set
  Outcome outcome_;
};

}  // namespace tessera::internals::concurrent
