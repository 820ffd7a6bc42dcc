#pragma once

#include <tessera/runtime/collectors/toolkit/evacuation.hpp>
#include <tessera/runtime/collectors/toolkit/young_collection.hpp>

namespace tessera::internals {

using YoungEvacuation = Evacuation<RememberedSets>;

/// The old slots from which a young or mixed pause starts, cut into pieces that workers share out.
///
/// The slots of a doubtful array are put off until the trace has reached that array. If it never
/// does, the array is freed and its elements die young.
class RememberedSlots {
 public:
  /// Takes the slot log, what else the barrier has noted, and the slots in `old`.
  RememberedSlots(Toolkit& toolkit, RememberedSets& sets, const Team& team, OldRegions& old,
                  bool may_be_undone);

  std::size_t pieces() const { return old_.unscanned.size() + buffers_.size(); }
  void visit(YoungEvacuation::Worker& worker, std::size_t piece,
             const CollectionSet& collection_set);

  /// Between traces: turns to the doubtful arrays that have been reached since the last call, and
  /// returns the pieces to visit for them.
  std::size_t pieces_for_reached_arrays();

  /// After an undo.
  void put_back();

  std::size_t visited() const { return young_slots_ + old_slots_; }
  EvacuationTotals add_to(EvacuationTotals totals) const;

 private:
  /// The first round is for all but the doubtful arrays, and each of those waits for a later one.
  using Round = std::uint8_t;
  static constexpr Round kWaiting = 255;

  void set_round(RegionIndex array, Round round);
  template <class IsDue>
  void visit_buffer(YoungEvacuation::Worker& worker, std::size_t index, IsDue is_due);

  Toolkit& toolkit_;
  RememberedSets& sets_;
  OldRegions& old_;
  bool keeps_buffers_;

  // First the slot log, then what the barrier found, and then the slots into the old regions.
  LogBuffers buffers_;
  std::size_t log_buffers_ = buffers_.size();
  std::size_t young_buffers_ = 0;

  std::vector<RegionIndex>& waiting_arrays_ = old_.doubtful_arrays;
  std::optional<PerRegion<Round>> rounds_;  // only if there are any
  Round round_ = 0;

  Duration scanning_cards_{};
  std::atomic<std::size_t> young_slots_ = 0;
  std::atomic<std::size_t> old_slots_ = 0;
  std::atomic<Duration::rep> walking_ = 0;
};

}  // namespace tessera::internals
