#pragma once

#include <tessera/runtime/collectors/policy/forecasts/marking_forecast.hpp>
#include <tessera/runtime/collectors/policy/policies.hpp>
#include <tessera/runtime/collectors/toolkit/sizing/heap_sizer.hpp>

namespace tessera::internals {

/// What the pacing of `regional` and of `concurrent` have in common: the reserve, the forecasts,
/// and the policies, which see only numbers. It changes only in pauses.
class PacingBase {
 public:
  /// An allocation that these stop brings the next evacuation on.
  SpaceLimits eden_limits() const { return eden_limits_; }

  /// How far arrays that start old may fill the old space until then.
  std::size_t pretenure_limit() const { return pretenure_limit_; }

  /// The free regions that are kept for copying.
  std::size_t reserve() const { return reserve_; }

  /// Lets the program have those, until there is room for them again.
  void give_up_reserve() { reserve_ = 0; }

  /// A humongous object has found no place, perhaps for a few sparse regions among the free ones.
  void after_humongous_failure() { lacks_free_run_ = true; }
  void report(Figures& figures) const { policies_.report(figures); }

 protected:
  PacingBase(const HeapOptions& options, const RegionTable& regions, const HeapSizer& sizing,
             policy::MarkingForecast& marking)
      : options_{options}, regions_{regions}, sizing_{sizing}, marking_{marking} {}

  static constexpr double real(std::size_t count) { return static_cast<double>(count); }

  std::size_t regions_for(double bytes) const;
  std::size_t free_regions() const { return less_by(regions_.count(RegionKind::free), reserve_); }
  double old_bytes() const;
  void restore_reserve();

  /// For the policies, all that does not depend on how the collector evacuates. `to_trace` is what
  /// a cycle would cover.
  policy::YoungSituation young_situation(double room) const;
  policy::MarkingSituation marking_situation(double room, double room_after_cycle,
                                             double to_trace) const;

  /// Takes on the policy's choice, within what the options and the heap allow, with the tenuring
  /// age that suits it.
  void adopt(policy::YoungSize size);
  void choose_tenuring_age();

  /// Eden is to leave `spared_bytes` free beside the reserve.
  void set_limits(double spared_bytes, std::size_t old_space_bytes, std::size_t room);

  /// For the policy that chooses old regions, all but the costs of copying them.
  policy::OldSituation old_situation(std::size_t traced_bytes, std::size_t freed_regions);

  /// The most live bytes of a batch that the reserve is sure to hold.
  double largest_batch() const { return real(full_reserve() * options_.region_size) / 2; }

  const HeapOptions& options_;
  const RegionTable& regions_;
  const HeapSizer& sizing_;
  policy::MarkingForecast& marking_;
  policy::Policies policies_{options_};
  policy::CostModel costs_;
  policy::YoungForecast young_;

  // The plan for the next evacuation.
  policy::YoungSize young_size_;
  unsigned tenuring_age_ = 0;
  double batch_copies_ = 0;  // what it may copy from old regions

 private:
  std::size_t full_reserve() const;

  std::size_t reserve_ = full_reserve();
  SpaceLimits eden_limits_;
  std::size_t pretenure_limit_ = 0;
  bool lacks_free_run_ = false;
};

}  // namespace tessera::internals
