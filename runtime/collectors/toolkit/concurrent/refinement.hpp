#pragma once

#include <tessera/barriers/cards/card_barrier.hpp>
#include <tessera/runtime/collectors/policy/forecasts/cost_model.hpp>
#include <tessera/runtime/collectors/toolkit/test_controls.hpp>
#include <tessera/runtime/collectors/toolkit/workers/collector_thread.hpp>
#include <tessera/runtime/world/pause.hpp>

namespace tessera::internals {

/// Under the card barrier: a thread that cleans cards beside the mutators, whenever so many should
/// have gathered that they would take much of a pause. Nothing counts them as they are dirtied, so
/// it goes by the rate that it last saw.
class Refinement {
 public:
  /// `writer` is its own in the remembered sets. Throws ConfigurationError.
  Refinement(World& world, const TestControls& controls, CardBarrier& barrier, RememberedSets& sets,
             std::size_t writer);

  void stop() { thread_.stop(); }

  /// Ends a pause that has cleaned every card.
  void after_pause(Pause& pause);

 private:
  void refine();
  void plan(std::size_t new_cards);

  World& world_;
  const TestControls& controls_;
  CardBarrier& barrier_;
  RememberedSets& sets_;
  std::size_t writer_;

  // The thread uses these while it is running, and a pause while it is not.
  policy::Estimate cards_per_second_{0, 1e-6};
  Clock::time_point last_ = Clock::now();
  Clock::time_point due_ = last_ + world_.options().pause_goal;
  std::size_t deferred_ = 0;
  std::uint64_t pauses_ = 0;

  CollectorThread thread_{world_, "refinement"};
};

}  // namespace tessera::internals
