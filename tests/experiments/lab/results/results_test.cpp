// What is concluded from results whose truth is known.

#include <tessera/experiments/lab/results/ranking.hpp>
#include <tessera/experiments/lab/results/scaling_bound.hpp>
#include <tessera/tests/experiments/lab/results/made_up_sweep.hpp>

namespace tessera::test {
namespace {

using namespace experiments;
using testing::ContainsRegex;
using Conclusions = MadeUpSweep;

/// The machine drifts by half from round to round, which only ratios within a round can see
/// through.
double drifting(double seconds, double round) { return seconds * (1 + round / 6); }

TEST_F(Conclusions, GiveEachRatioItsIntervalAndTheGeometricMean) {
  invent(R"(workload = ["trees", "cache", "trie"]
runs = 4
[config."100% of_it"]
[config.usual]
baseline = true
[config.same]
)",
         [](const Settings& cell, double round) -> Json {
           const double noise = 1 + (std::fmod(round, 2) - 0.5) / 50;
           if (cell.at("config") == "usual") return run_of(drifting(1, round));
           if (cell.at("config") == "same") return run_of(drifting(noise, round));
           if (cell.at("workload") == "trie") return nullptr;
           return run_of(drifting((cell.at("workload") == "trees" ? 0.9 : 0.4) * noise, round));
         });
  const std::string text = printed();
  EXPECT_THAT(text, ContainsRegex(R"(100% of_it +trees +0.900 \(0.88.–0.91.\))"));
  EXPECT_THAT(text, ContainsRegex("trie +4 out of memory"));
  EXPECT_THAT(text, ContainsRegex(R"(geometric mean +0.600 \(0.59.–0.60.\) of 2)"));
  EXPECT_THAT(text, HasSubstr("100% of_it: clearly lower in time (0.600)"));
  EXPECT_THAT(text, HasSubstr("same: within the noise in time (1.00)"));
  EXPECT_THAT(read("s/ratios.csv"),
              ContainsRegex("of_it,usual,geometric mean,time_per_step_us,0.59[0-9.,]+lower,2,yes"));
  EXPECT_THAT(
      succeed("tessera export s --format latex").out,
      testing::AllOf(HasSubstr(R"(100\% of\_it & trees & 0.900 (0.88)"),
                     HasSubstr(R"($\approx$ 1.00)"), testing::EndsWith("\\end{tabular}\n")));
}

TEST_F(Conclusions, NameAWinnerOnlyIfItIsClear) {
  const std::map<std::string, double> seconds{{"256K", 1}, {"512K", 1.01}, {"1M", 2}};
  const Results results =
      invent("workload = 'trees'\nregion_size = ['256K', '512K', '1M', '2M']\nruns = 4",
             [&](const Settings& cell, double round) -> Json {
               const std::string& size = cell.at("region-size");
               if (size == "2M") return round == 0 ? Json{} : run_of(0.1);
               const double noise = size == "256K" ? 0 : (std::fmod(round, 2) - 0.5) / 10;
               return run_of(seconds.at(size) + noise, size == "1M" ? 0.5 : 1 + noise);
             });
  const std::vector<const CellResults*> cells = results.cells_on(results.cells[0].hardware);
  const auto marks = [&](const char* metric) {
    const auto places = rank_cells(cells, metric);
    std::vector<Place::Kind> kinds;
    kinds.reserve(cells.size());
    for (const CellResults* cell : cells) kinds.push_back(places.at(cell).kind);
    return kinds;
  };
  using enum Place::Kind;
  EXPECT_THAT(marks("throughput"), testing::ElementsAre(leading, tied, behind, unranked));
  EXPECT_THAT(marks("pause_p99_ms"), testing::ElementsAre(behind, behind, best, behind));
  EXPECT_NEAR(rank_cells(cells, "throughput").at(cells[2]).surely_worse_by, 1.91, 0.01);
}

TEST_F(Conclusions, HaveTrueMaximaAndUnderARateTheCpuOverhead) {
  const Results results = invent("workload = 'trees'\nrate = 100\nheap = ['1G', '2G']\nruns = 3",
                                 [](const Settings& cell, double round) {
                                   Json run = run_of(1, 1 + round);
                                   run["cpu_s"] = cell.at("heap") == "1G" ? 0.5 : 0.4;
                                   return run;
                                 });
  EXPECT_EQ(results.cells[0].mean("pause_max_ms"), 9);
  EXPECT_EQ(results.cells[0].mean("pause_p99_ms"), 2);
  EXPECT_THAT(printed(),
              ContainsRegex("steps/s +CPU overhead.*1G +3 +100 ± 0 +1.25 ± 0.00 .* 9.00 "));
}

TEST_F(Conclusions, OnALargeMachineShowItsNodesAndWhatSpoiltTheRuns) {
  write("scale.toml", "workload = 'trees'\nruns = 2\ncores = [32, 64]");
  succeed("tessera scale scale.toml --jobs --out s");
  const SweepFolder folder{file("s")};
  const Machine machine{.cpu = "Abacus",
                        .cores = 64,
                        .sockets = 2,
                        .nodes = 4,
                        .threads_per_core = 2,
                        .governor = "powersave"};
  for (std::size_t job = 0; job < folder.schedule().jobs.size(); ++job) {
    Json run = run_of(1);
    run["across_nodes"] = {{"allocated_share", 0.02}, {"copied_share", 0.5}};
    run["contention"] = {{"is_starved", job == 0}};
    run["machine"] = machine_json(machine);
    folder.add({folder.schedule().id, job, {}, machine_json(machine), {.result = run}});
  }
  EXPECT_THAT(
      printed(),
      testing::AllOf(HasSubstr("64 cores (2 to each physical one), 2 sockets, 4 memory nodes"),
                     ContainsRegex("growing +32 .* 4 +2.0% +50.0%"), HasSubstr("2 (1 starved)"),
                     HasSubstr("took CPU time from 1 run."), HasSubstr("governor was powersave")));
}

TEST(ScalingBounds, ShareTheWorkUntilTheCriticalPathIsLeftAndNeedManyPauses) {
  const Trial trial{
      .result = Json::parse(
          R"({"wall_s": 1, "throughput": 1000, "pause_ms": {"count": 10, "total": 200},
      "parallelism": {"work_ms": 330, "serial_ms": 10, "critical_path_ms": 20}})")};
  Repeats measured{{trial, trial}, {0, 1}};
  EXPECT_TRUE(std::isnan(ScalingBound::of(measured, 2, 8).throughput));
  measured.add(trial, 2);
  EXPECT_DOUBLE_EQ(ScalingBound::of(measured, 2, 8).mean_pause_ms, 5);
  EXPECT_DOUBLE_EQ(ScalingBound::of(measured, 2, 8).throughput, 4000);
  EXPECT_DOUBLE_EQ(ScalingBound::of(measured, 2, 128).mean_pause_ms, 2);
}

}  // namespace
}  // namespace tessera::test
