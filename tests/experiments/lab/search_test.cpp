// The two searches, on made-up subjects whose truth is known.

#include <tessera/experiments/lab/min_heap.hpp>
#include <tessera/experiments/lab/tune/race.hpp>
#include <tessera/tests/experiments/lab/workbench.hpp>

namespace tessera::test {
namespace {

using namespace experiments;

TEST(MinHeapSearch, EndsWithinTwoPercentInFewRuns) {
  for (std::size_t needed = 600_KiB; needed < 8_GiB; needed += needed / 3) {
    const MinHeap found = bisect_heap(8_GiB, 64_KiB, 3, [&](std::size_t heap) {
      return heap >= needed ? Status::ok : Status::out_of_memory;
    });
    EXPECT_GE(found.bytes, needed);
    EXPECT_LT(found.failing_bytes, needed);
    EXPECT_LE(found.bytes - found.failing_bytes, std::max(found.bytes / 50, 64_KiB));
    EXPECT_LE(found.probes.size(), 22U);
  }
}

TEST(MinHeapSearch, DoesNotSettleOnAHeapThatWorkedByLuck) {
  std::map<std::size_t, int> tries;
  const MinHeap found = bisect_heap(256_MiB, 1_MiB, 3, [&](std::size_t heap) {
    return heap >= 100_MiB || (heap >= 70_MiB && ++tries[heap] == 1) ? Status::ok
                                                                     : Status::timed_out;
  });
  EXPECT_THAT(found.bytes, testing::AllOf(testing::Ge(100_MiB), testing::Le(102_MiB)));
}

/// Every run takes a second, and a cost of zero fails.
struct Simulation {
  Simulation(const std::vector<double>& costs, double noise, unsigned seed, double budget = 140)
      : runs(costs.size()) {
    std::mt19937 random{seed};
    std::lognormal_distribution<double> factor{0, noise};
    standings = Race{
        costs.size(), 0, budget, [&](std::size_t i, bool is_fresh) {
          ++runs[i];
          fresh_runs += is_fresh ? 1 : 0;
          return Lap{costs[i] == 0 ? std::nullopt : std::optional{costs[i] * factor(random)}, 1};
        }}.decide();
  }

  bool has(Standing standing) const { return std::ranges::count(standings, standing) != 0; }

  std::vector<int> runs;
  int fresh_runs = 0;
  std::vector<Standing> standings;
};

TEST(Racing, FindsAClearWinnerAndSpendsLittleOnLosers) {
  for (unsigned seed = 1; seed <= 50; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    const Simulation race{{1.5, 0, 5, 1, 1.3, 1.6}, 0.03, seed};
    using enum Standing;
    EXPECT_THAT(race.standings, testing::ElementsAre(worse, failed, worse, best, worse, worse));
    EXPECT_THAT(race.runs, testing::ElementsAre(12, 1, 1, 12, testing::Le(12), 2));
    EXPECT_GE(race.fresh_runs, 20);
  }
}

TEST(Racing, SeldomClaimsADifferenceInMereNoise) {
  int claims = 0;
  for (unsigned seed = 1; seed <= 200; ++seed)
    claims += Simulation{std::vector(8, 1.0), 0.15, seed}.has(Standing::tied) ? 0 : 1;
  EXPECT_LE(claims, 10) << "seeds 1 to 200";
}

TEST(Racing, KeepsTheIncumbentOnAnyTie) {
  const Simulation race{{1, 1, 1}, 0, 1};
  EXPECT_THAT(race.standings, testing::ElementsAre(Standing::best, Standing::tied, Standing::tied));
  int kept = 0;
  for (unsigned seed = 1; seed <= 100; ++seed)
    kept += Simulation{{1, 1, 1}, 0.05, seed}.standings[0] == Standing::best ? 1 : 0;
  EXPECT_GE(kept, 85) << "seeds 1 to 100";
  for (unsigned seed = 1; seed <= 100; ++seed)
    EXPECT_NE((Simulation{{1.3, 1, 1.1}, 0.3, seed, 20}.standings[0]), Standing::tied)
        << "seed " << seed;
}

TEST(Racing, KeepsToItsBudgetAndSaysWhatThatCutShort) {
  const Simulation race{std::vector(10, 1.0), 0.1, 1, 30};
  EXPECT_LE(std::accumulate(race.runs.begin(), race.runs.end(), 0), 30);
  EXPECT_TRUE(race.has(Standing::set_aside));
  EXPECT_TRUE(race.has(Standing::best));
}

TEST(Racing, TurnsToTheOthersWhenTheFinalistsFail) {
  const auto run = [](std::size_t i, bool is_fresh) {
    return Lap{is_fresh && i < 2 ? std::nullopt : std::optional{i < 2 ? 1.0 : 9.0}, 1};
  };
  using enum Standing;
  EXPECT_THAT(Race(3, 0, 100, run).decide(), testing::ElementsAre(failed, failed, best));
  EXPECT_FALSE(Simulation({0, 0}, 0.1, 1).has(best));
}

}  // namespace
}  // namespace tessera::test
