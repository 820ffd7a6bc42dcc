#pragma once

#include <tessera/runtime/collectors/policy/marking_forecast.hpp>
#include <tessera/runtime/collectors/policy/policies.hpp>
#include <tessera/runtime/collectors/regional/batched_generations.hpp>

namespace tessera::regional {

/// Stands between the heap and the policies, which see only numbers. It changes only in pauses.
class Pacing {
 public:
  struct NextPause {
    bool promotes_in_place = false;
    std::size_t batches = 0;
    Promotion promotion;
    Duration work{};  // for one thread
  };

  struct Measurement {
    std::size_t eden_bytes = 0;
    std::size_t early_bytes = 0;
    EvacuationTotals totals;
  };

  Pacing(const HeapOptions& options, const RegionTable& regions, const HeapSizer& sizing,
         WriteBarrier& barrier, const TestControls& controls, BatchedGenerations& generations,
         policy::MarkingForecast& marking);

  /// How far arrays that start old may fill the old space before the next pause.
  std::size_t pretenure_limit() const { return pretenure_limit_; }
  std::size_t reserve() const { return reserve_; }
  SpaceLimits eden_limits() const { return eden_limits_; }

  /// Free bytes that the program may use, and those that it will have after the next pause.
  std::size_t room() const;
  double expected_room() const;

  Measurement measure_young() const;
  NextPause size_pause(bool is_mixed_phase, bool must_trace);
  void learn(const PauseRecord& record, const NextPause& plan, const Measurement& measured);

  bool should_start_marking(std::size_t room_after_cycle);
  void forget_survivors() { young_.forget_survivors(); }
  void learn_lifetimes(std::vector<policy::OldRegion> marked);
  std::vector<policy::Batch> choose_batches(std::vector<policy::OldRegion> regions,
                                            std::size_t traced_bytes, std::size_t freed_regions);
  void report(Figures& figures) const { policies_.report(figures); }

  /// Ends every pause that changes the heap: sets the limits that will bring the next one.
  void plan_eden(bool is_mixed_phase);

  /// Lets the program have the regions that are kept for copying, until there is room for them
  /// again.
  void give_up_reserve() { reserve_ = 0; }

 private:
  policy::YoungSize size_young(bool is_mixed_phase);
  std::size_t full_reserve() const;
  double budget() const;
  double old_bytes() const;

  const HeapOptions& options_;
  const RegionTable& regions_;
  const HeapSizer& sizing_;
  WriteBarrier& barrier_;
  const TestControls& controls_;
  BatchedGenerations& generations_;
  policy::MarkingForecast& marking_;
  std::size_t reserve_ = full_reserve();

  policy::CostModel costs_;
  policy::YoungForecast young_;
  policy::Policies policies_{options_};
  policy::YoungSize young_size_;
  unsigned tenuring_age_ = 0;
  SpaceLimits eden_limits_;
  std::size_t pretenure_limit_ = 0;
  bool is_eden_cramped_ = false;
  bool eden_shares_pause_ = false;
  double parallelism_ = 1;
  Clock::time_point last_pause_end_;
  std::size_t last_free_ = 0;
};

}  // namespace tessera::regional
