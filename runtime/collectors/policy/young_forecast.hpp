#pragma once

#include <tessera/runtime/collectors/policy/age_table.hpp>
#include <tessera/runtime/collectors/policy/cost_model.hpp>

namespace tessera::policy {

/// What one young pause found.
struct YoungSample {
  double eden_bytes = 0;
  double early_bytes = 0;  // the part of Eden that was filled first: about half
  double early_survivors = 0;
  double logged_slots = 0;
  bool promoted_in_place = false;
  ByAge survived{};
  ByAge aged{};
  double pause_seconds = 0;
  double mutator_seconds = 0;  // since the pause before

  double early_survival() const {
    return early_bytes > 0 ? early_survivors / early_bytes
                           : survived[0] / std::max(eden_bytes, 1.0);
  }
};

/// Predicts the next young pause, whichever policy sizes it.
///
/// Survivors are not in proportion to Eden: the newest objects are alive however large it is. What
/// a larger Eden adds is more of its early part, so that part's survival is the slope of the line,
/// and the rest is a fixed cost.
class YoungForecast {
 public:
  void after_pause(const YoungSample& sample);

  /// A small Eden that all survives hides what a larger one would do. Marking does not: it found
  /// this much alive in the newest `bytes` of the old generation, and in as many before those. True
  /// if that shows that few objects outlive the newest `most_fixed_bytes`, and is the forecast now.
  bool after_marking(double bytes, double newest_alive, double earlier_alive,
                     double most_fixed_bytes);

  void forget_survivors() { ages_.forget_survivors(); }

  const AgeTable& ages() const { return ages_; }
  const Estimate& survival() const { return survival_; }
  const Estimate& slots_per_byte() const { return slots_per_byte_; }

  /// Whether few objects outlive the newest.
  bool has_short_lives() const;

  /// The bytes that will be copied however small Eden is.
  double fixed_bytes() const { return ages_.expected_survivors() + newest_survivors_.mean(); }

  /// What will be copied out of an Eden of this size.
  double expected_copies(double eden_bytes) const;

  /// The free bytes that its pause needs, and the largest Eden that leaves them in `room`.
  double copy_reserve(double eden_bytes) const;
  double largest_eden(double room) const;

  double pause_seconds(const CostModel& costs, double eden_bytes, double logged_slots,
                       bool in_place) const;

 private:
  AgeTable ages_;
  Estimate survival_{1, 1e5};           // of the early part
  Estimate newest_survivors_{0, 1e-3};  // beyond that, in bytes a pause
  Estimate slots_per_byte_{0, 1e5};
};

}  // namespace tessera::policy
