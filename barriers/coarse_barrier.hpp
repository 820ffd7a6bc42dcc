#pragma once

#include <mutex>

#include <tessera/barriers/write_barrier.hpp>
#include <tessera/regions/region_table.hpp>

namespace tessera::internals {

/// What a barrier is made from.
struct BarrierSetup {
  RegionTable& regions;

  /// A mutator that is making an old array has not written its header yet. So if this is true, an
  /// old region can be walked only in a pause.
  bool mutators_allocate_old = false;
};

/// The base of a barrier whose unit is larger than a slot, such as a card or an object. It has to
/// know where old objects start, which a store does not say.
///
/// A region gets a bitmap of starts when it first needs one, by a walk. After marking, the marks
/// replace that bitmap: a dead object's slots go stale and its class may be unloaded, so it must
/// never be read again.
class CoarseBarrier : public WriteBarrier {
 public:
  explicit CoarseBarrier(const BarrierSetup& setup);

  void reset(Range regions) override;
  bool reads_old_objects() const final { return true; }
  void adopt_marks(RegionIndex region, const MarkBitmap& marks) final;

 protected:
  /// For any running thread: the object that an unlogged slot belongs to, or zero if that cannot be
  /// told quickly and safely.
  Address object_of(const Ref& slot);

  /// Outside a pause, the three members below need a region's lock.
  std::mutex& mutex_of(RegionIndex region) { return mutexes_[region % mutexes_.size()]; }
  void find_starts(RegionIndex region, Address end);
  const MarkBitmap& starts() const { return starts_; }

  /// Each object of the region that starts below this is among the starts, or is dead.
  Address known_to(RegionIndex region) const { return known_to_[region]; }

  const BarrierSetup& setup() const { return setup_; }

 private:
  BarrierSetup setup_;
  MarkBitmap starts_;
  PerRegion<Address> known_to_;
  std::array<std::mutex, 64> mutexes_;
};

}  // namespace tessera::internals
