// The regional collector's policies, run against simulated programs with no heap.

#include <tessera/runtime/collectors/regional/policy/marking_trigger.hpp>
#include <tessera/runtime/collectors/regional/policy/old_selection.hpp>
#include <tessera/runtime/collectors/regional/policy/young_sizing.hpp>
#include <tessera/tests/support/fixtures.hpp>

namespace tessera::policy {
namespace {

constexpr double kMega = 1e6;

/// The newest `window` bytes are alive, and `survival` of the rest.
struct Program {
  double window = 0;
  double survival = 0;
  double slots_per_byte = 0;
  double seconds_per_byte = 1e-9;

  double alive(double newest) const {
    return std::min(newest, window) + std::max(newest - window, 0.0) * survival;
  }
};

class Simulation {
 public:
  void run(const Program& program, int pauses) {
    for (int i = 0; i < pauses; ++i) {
      plan = sizing.plan(costs, situation);
      const double eden = plan.eden_bytes;
      const double copied = plan.promotes_in_place ? 0 : program.alive(eden);
      const double slots = eden * program.slots_per_byte;
      seconds = copied * program.seconds_per_byte + slots * 10e-9;
      costs.per_young_byte.add(copied * program.seconds_per_byte, copied);
      costs.per_slot.add(slots * 10e-9, slots);
      sizing.after_pause({.eden_bytes = eden,
                          .early_bytes = eden / 2,
                          .early_survivors = program.alive(eden) - program.alive(eden / 2),
                          .logged_slots = slots,
                          .promoted_in_place = plan.promotes_in_place,
                          .survived = {copied},
                          .pause_seconds = seconds,
                          .mutator_seconds = eden * 0.5e-9});
      (plan.promotes_in_place ? in_place : traced) += eden;
    }
  }

  YoungSituation situation{
      .seconds = 6e-3, .most_seconds = 10e-3, .room = 1000 * kMega, .region_size = kMega};
  CostModel costs;
  YoungSizing sizing;
  YoungPlan plan;
  double seconds = 0;
  double in_place = 0;
  double traced = 0;
};

TEST(YoungSizing, SettlesOnTheGoalAndFollowsASlowerMachine) {
  Simulation simulation;
  simulation.run({.survival = 0.2}, 30);
  EXPECT_NEAR(simulation.seconds, 6e-3, 0.3e-3);
  simulation.run({.survival = 0.2, .seconds_per_byte = 3e-9}, 2);
  EXPECT_NEAR(simulation.seconds, 6e-3, 0.6e-3);
}

TEST(YoungSizing, CountsTheLog) {
  Simulation simulation;
  simulation.run({.survival = 0.01, .slots_per_byte = 0.05}, 30);
  EXPECT_NEAR(simulation.seconds, 6e-3, 0.3e-3);
}

TEST(YoungSizing, LeavesRoomForTheSurvivors) {
  Simulation simulation;
  simulation.situation.room = 10 * kMega;
  simulation.run({.survival = 0.3}, 30);
  EXPECT_GE(simulation.plan.copy_reserve, simulation.plan.eden_bytes * 0.3);
  EXPECT_NEAR(simulation.plan.eden_bytes + simulation.plan.copy_reserve, 10 * kMega, 1e3);
}

TEST(YoungSizing, DoesNotShrinkEdenForACostThatIsFixed) {
  Simulation simulation;
  simulation.run({.window = 2 * kMega}, 30);
  simulation.run({.window = 8 * kMega}, 100);
  EXPECT_GT(simulation.plan.eden_bytes, 100 * kMega);
}

TEST(YoungSizing, ShrinksEdenWhenAFixedCostKeepsBreakingTheGoal) {
  Simulation simulation;
  simulation.run({.window = 2 * kMega}, 30);
  simulation.run({.window = 30 * kMega}, 30);
  EXPECT_LT(simulation.seconds, 10e-3);
}

TEST(YoungSizing, PromotesInPlaceOnlyWhileNearlyAllSurvives) {
  Simulation simulation;
  simulation.run({.survival = 0.95}, 100);
  EXPECT_GT(simulation.in_place, 10 * simulation.traced);
  simulation.run({.survival = 0.1}, 20);
  simulation.in_place = 0;
  simulation.run({.survival = 0.1}, 20);
  EXPECT_EQ(simulation.in_place, 0);
}

TEST(YoungSizing, TriesALargerEdenWhenPromotedRegionsDieWhole) {
  const Program program{.window = 8 * kMega};
  Simulation simulation;
  simulation.run(program, 50);
  ASSERT_GT(simulation.in_place, simulation.traced);
  simulation.sizing.after_marking(simulation.in_place);
  simulation.run(program, 30);
  EXPECT_GT(simulation.plan.eden_bytes, 100 * kMega);
}

TEST(Tenuring, AgesObjectsOnlyWhileManyDieOfIt) {
  Tenuring tenuring;
  EXPECT_EQ(tenuring.tenuring_age(), 15U);
  tenuring.after_pause({1e6}, {1e6});
  tenuring.after_pause({1e6, 2e5}, {1e6, 2e5});
  tenuring.after_pause({1e6, 2e5, 1.9e5}, {1e6, 2e5, 1.9e5});
  EXPECT_EQ(tenuring.tenuring_age(), 1U);
  for (int pause = 0; pause < 30; ++pause) tenuring.after_pause({100}, {});
  EXPECT_EQ(tenuring.tenuring_age(), 15U) << "an age that is not measured gets another try";
}

TEST(MarkingTrigger, StartsEarlyEnoughToFinish) {
  const double live = 200 * kMega;
  for (const double growth : {10 * kMega, 300 * kMega, 700 * kMega}) {
    double room = 600 * kMega;
    MarkingTrigger trigger{room};
    trigger.after_marking(live, 0.25);
    for (; !trigger.should_start(room, live); room -= kMega)
      trigger.after_growth(kMega, kMega / growth);
    EXPECT_GT(room, growth * 0.25);
    EXPECT_LT(room, 300 * kMega);
  }
}

TEST(MarkingTrigger, MutatorsHelpOnlyWhenTheyAreAhead) {
  EXPECT_FALSE(is_marking_behind(0, 100, 99));
  EXPECT_FALSE(is_marking_behind(0.6, 100, 60));
  EXPECT_TRUE(is_marking_behind(0.2, 100, 60));
  EXPECT_TRUE(is_marking_behind(1, 100, 5));
}

std::size_t regions_chosen(double cycle_seconds) {
  std::vector<OldRegion> regions;
  regions.reserve(100);
  for (std::size_t i = 0; i < 100; ++i) regions.push_back({i, 1000 - 10 * i});
  std::size_t expected = 99;
  for (const Batch& batch : choose_old_regions(regions, {.region_size = 1000,
                                                         .cycle_seconds = cycle_seconds,
                                                         .seconds_per_byte = 1,
                                                         .batch_bytes = 2000})) {
    EXPECT_LE(batch.live_bytes, 2000U);
    for (const std::size_t region : batch.regions)
      EXPECT_EQ(region, expected--) << "emptiest first";
  }
  return 99 - expected;
}

TEST(OldSelection, LeavesARegionWithAVeryPopularObject) {
  const auto batches =
      choose_old_regions({{0, 10, 1'000'000}, {1, 10, 1500}, {2, 20, 1500}},
                         {.region_size = 1000, .batch_bytes = 2000, .bytes_per_repeat = 1});
  ASSERT_EQ(batches.size(), 2U);
  EXPECT_THAT(batches[0].regions, testing::ElementsAre(1));
  EXPECT_THAT(batches[1].regions, testing::ElementsAre(2));
}

TEST(OldSelection, CompactsMoreWhenMarkingIsDearButNeverFullRegions) {
  EXPECT_GE(regions_chosen(0), 25U);
  EXPECT_LT(regions_chosen(0), regions_chosen(50'000));
  EXPECT_EQ(regions_chosen(1e12), 90U);
}

}  // namespace
}  // namespace tessera::policy
