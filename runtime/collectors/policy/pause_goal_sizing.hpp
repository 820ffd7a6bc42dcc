#pragma once

#include <tessera/runtime/collectors/policy/young_sizing.hpp>

namespace tessera::policy {

/// Makes Eden as large as the pause goal and the free memory allow. When nearly all of even its
/// early part survives, copying is wasted, and the next few Edens are promoted where they stand.
class PauseGoalSizing final : public YoungSizing {
 public:
  YoungSize choose(const YoungSituation& situation) override;
  void after_pause(const YoungSample& sample) override;
  void after_short_lives(const YoungForecast& forecast) override;

 private:
  unsigned overruns_ = 0;
  double growth_limit_ = 4e6;
  double limit_of_sample_ = 0;  // a smaller Eden than this says little about survival
  unsigned in_place_left_ = 0;
  unsigned in_place_run_ = 1;
};

}  // namespace tessera::policy
