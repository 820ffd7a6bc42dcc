#pragma once

#include <tessera/runtime/collectors/concurrent/evacuation_cycle.hpp>
#include <tessera/runtime/collectors/concurrent/spare_cores.hpp>
#include <tessera/runtime/collectors/toolkit/batches/pacing_base.hpp>

namespace tessera::internals::concurrent {

/// Decides when to flip, and how much mutators owe an evacuation.
///
/// The free memory is shared three ways: Eden, the copies, and the *runway*, which is what the
/// program may allocate while those are made.
class Pacer : public PacingBase {
 public:
  Pacer(Toolkit& toolkit, BatchedGenerations& generations, const EvacuationCycle& evacuation,
        policy::MarkingForecast& marking);

  /// Free bytes that the program may use, with those of the present Eden.
  std::size_t room() const;

  /// The same after the next evacuation.
  double expected_room() const;
  std::size_t regions_needed_soon() const;

  /// From when a flip is coming until its evacuation is concluded.
  SpaceLimits limits_of_runway() const;

  SpareCores& spare_cores() { return spare_cores_; }

  FlipPlan plan_flip(bool is_reclaiming, bool must_trace) const;
  void before_flip(const Pause& pause, const FlipPlan& plan);
  void after_evacuation(const PauseRecord& record, const EvacuationCycle::Result& result);

  /// The seconds of work that a mutator owes for each byte of this allocation. Zero while the
  /// evacuation keeps up. Any mutator may ask.
  double price_of(std::size_t bytes);

  bool should_start_marking(std::size_t room_after_cycle) const;
  std::vector<policy::Batch> choose_batches(std::vector<policy::OldRegion> regions,
                                            std::size_t traced_bytes, std::size_t freed_regions);
  void before_marking() { room_at_snapshot_ = real(room()); }
  void after_full_collection();

  /// Ends every pause that changes the room: sets the limits that will bring the next flip. Unless
  /// the heap `may_grow`, the runway ends at its present size.
  void plan_eden(bool may_grow);

 private:
  void learn_delay(const EvacuationRecord& evacuation);
  double largest_eden_for_latency() const;
  double free_bytes() const;
  double excess_copies() const;
  double shortest_runway() const;
  double slack() const;
  double runway_for(double seconds) const;
  double copies_to_come() const;

  Toolkit& toolkit_;
  BatchedGenerations& generations_;
  const EvacuationCycle& evacuation_;

  policy::Estimate bytes_per_second_{1e9, 1e-4};  // of allocation
  double recent_seconds_ = 0;                     // the most work that an evacuation has had lately
  SpareCores spare_cores_{toolkit_.world};
  double room_at_snapshot_ = 0;
  policy::Estimate delay_per_byte_{0, 1e5};  // of Eden

  // The plan for the next flip.
  bool may_grow_ = true;
  double working_room_ = 0;  // what an evacuation needs, however small Eden is
  Clock::time_point planned_at_;
  std::size_t used_when_planned_ = 0;

  // Of the evacuation under way, or else of the next.
  double copy_reserve_ = 0;

  // Of the last flip.
  policy::YoungSample sample_;
  Clock::time_point flipped_at_ = Clock::now();
  double old_at_flip_ = 0;
  double expected_seconds_ = 0;
  double runway_ = 0;
  double longest_runway_ = 0;
  double largest_next_eden_ = 0;
  alignas(kCacheLine) std::atomic<std::size_t> allocated_ = 0;
};

}  // namespace tessera::internals::concurrent
