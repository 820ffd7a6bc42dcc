#pragma once

#include <tessera/runtime/collectors/policy/forecasts/minor_forecast.hpp>
#include <tessera/runtime/collectors/policy/forecasts/nepotism.hpp>
#include <tessera/runtime/collectors/regional/regional_generations.hpp>
#include <tessera/runtime/collectors/toolkit/batches/pacing_base.hpp>

namespace tessera::internals::regional {

/// Fits Eden and the batches to the pause goal, and says when marking starts.
class Pacing : public PacingBase {
 public:
  struct NextPause {
    bool promotes_in_place = false;
    std::size_t batches = 0;
    Promotion promotion;
    Duration work{};  // for one thread
    std::size_t regions_to_scan = 0;
    double recalled = 0;  // the batches' roots, in slots
    std::optional<EvacuationDeadline::Terms> deadline{};
  };

  struct Measurement {
    std::size_t eden_bytes = 0;
    std::size_t early_bytes = 0;
    EvacuationTotals totals;
  };

  Pacing(const HeapOptions& options, const RegionTable& regions, const HeapSizer& sizing,
         WriteBarrier& barrier, const TestControls& controls, RegionalGenerations& generations,
         policy::MarkingForecast& marking);

  /// Free bytes that the program may use, and those that it will have after the next pause.
  std::size_t room() const;
  double expected_room() const;

  /// For Eden's next region, and for the copies of a pause that came now. Any mutator may ask.
  std::size_t regions_needed_soon() const;

  Measurement measure_young() const;
  NextPause size_pause(bool is_mixed_phase, bool must_trace);
  void learn(const PauseRecord& record, const NextPause& plan, const Measurement& measured);

  /// What a heap that grows should add to its size, so that pauses which read deep stacks are rare.
  std::size_t room_for_stacks() const;

  /// Whether this pause can still afford to look through regions that it has promoted in place.
  bool has_time_to_scan(const PauseRecord& record, std::size_t regions) const;

  bool should_start_marking(std::size_t room_after_cycle);
  bool wants_probation() const;
  bool should_be_minor(std::size_t room_after_major) const;
  void before_major_cycle();

  /// Returns the bytes that it is expected to trace.
  double before_minor_cycle();
  void before_full_collection();

  /// Whether the cycle under way should end before the next young pause: see NepotismWatch.
  bool is_hurried() const { return is_hurried_; }

  void learn_from_marking(const std::vector<policy::OldRegion>& marked, bool was_minor);
  std::vector<policy::Batch> choose_batches(std::vector<policy::OldRegion> regions,
                                            std::size_t traced_bytes, std::size_t freed_regions);
  void after_cleanup();

  /// Ends every pause that changes the heap: sets the limits that will bring the next one.
  void plan_eden(bool is_mixed_phase);

 private:
  std::optional<EvacuationDeadline::Terms> deadline(double old_live, double slots,
                                                    bool must_trace) const;
  void learn_lifetimes(std::vector<policy::OldRegion> marked);
  void learn_from_undo(const EvacuationTotals& totals);
  policy::YoungSize size_young(bool is_mixed_phase);
  double seconds_to_scan_region() const;
  double stack_seconds() const;
  double budget() const;

  WriteBarrier& barrier_;
  const TestControls& controls_;
  RegionalGenerations& generations_;

  policy::MinorForecast minor_;
  std::array<std::uint64_t, 2> births_at_majors_{};  // at the last two snapshots
  std::array<double, 2> stack_work_{};               // in slots, at the last two young pauses
  policy::NepotismWatch nepotism_;
  bool is_hurried_ = false;
  bool is_eden_cramped_ = false;
  bool eden_shares_pause_ = false;
  double parallelism_ = 1;
  Clock::time_point last_pause_end_;
  std::size_t last_free_ = 0;
};

}  // namespace tessera::internals::regional
