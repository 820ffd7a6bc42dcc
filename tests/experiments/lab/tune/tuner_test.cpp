// `tune` on a made-up workload, whose latency and CPU time follow from its settings.

#include <tessera/experiments/lab/sweep/plan_reader.hpp>
#include <tessera/experiments/lab/tune/tuner.hpp>
#include <tessera/experiments/lab/tune/tuning_output.hpp>
#include <tessera/tests/experiments/lab/workbench.hpp>

namespace tessera::test {
namespace {

using namespace experiments;
using namespace std::chrono_literals;

class Tunings : public testing::Test {
 protected:
  struct Truth {
    double p999_ms = 1;
    double cpu_s = 1;
    double throughput = 1000;
    double pause_ms = p999_ms / 2;
  };

  /// A shorter goal and `concurrent` buy latency with CPU time. Twice the heap saves some, and so
  /// do regions of 1 MiB.
  static Truth usual_truth(const RunPlan& plan) {
    const double goal = in_milliseconds(plan.heap.pause_goal);
    const double saving =
        (plan.heap.size > 300_MiB ? 0.8 : 1) * (plan.heap.region_size == 1_MiB ? 0.9 : 1);
    if (plan.heap.collector == "concurrent") return {0.3, 3 * saving};
    if (plan.heap.collector == "generational") return {40, 0.5 * saving};
    return {1.5 * goal, (1 + 0.5 / goal) * saving};
  }

  Json tuned(const TuneOptions& options,
             const std::function<Truth(const RunPlan&)>& truth_of = usual_truth,
             std::vector<Entry> entries = {}) {
    entries.push_back({"workload", "", {"trees"}});
    entries.push_back({"threads", "", {"2"}});
    const auto run = [&](const Subject& subject, const Settings& settings, const Path&) {
      const RunPlan plan = subject.run_plan(settings);
      rates_.insert(plan.rate);
      const Truth truth = truth_of(plan);
      const auto noisy = [&](double value) { return value * noise_(random_); };
      return Trial{
          .result = {{"wall_s", 1},
                     {"cpu_s", noisy(truth.cpu_s)},
                     {"throughput", plan.rate != 0 ? 1000 : noisy(truth.throughput)},
                     {"step_ms", {{"count", 9000}, {"p999", noisy(truth.p999_ms)}}},
                     {"pause_ms",
                      {{"count", 900}, {"p50", truth.pause_ms}, {"p99", noisy(truth.pause_ms)}}},
                     {"options", options_json(plan.heap)}}};
    };
    return tuning_json(tune(plan_from(entries), options, run));
  }

  static TuneOptions within(Duration target) { return {&kCpuWithinTarget, target}; }
  static std::string verdict_in(const Json& tuning) { return to_text(tuning["verdict"]); }

  std::mt19937 random_{1};
  std::lognormal_distribution<double> noise_{0, 0.01};
  std::set<std::uint64_t> rates_;
};

TEST_F(Tunings, ForLatencyPaceTheWorkloadAndSearchTheCollectors) {
  EXPECT_THAT(tuned({&Objective::find("latency")})["options"].get<std::string>(),
              HasSubstr("--collector concurrent"));
  EXPECT_THAT(rates_, testing::ElementsAre(0, testing::AllOf(testing::Ge(480), testing::Le(520))));
}

TEST_F(Tunings, ForATargetTakeTheLeastCpuThatMeetsIt) {
  const Json tuning = tuned(within(2ms));
  EXPECT_EQ(tuning["options"],
            fmt::format("--heap {} --pause-goal 1ms --pretouch=on --region-size 1M",
                        kReferenceBits == 32 ? "384M" : "576M"));
  EXPECT_EQ(tuning["candidates"][0]["standing"], "misses");
  EXPECT_THAT(verdict_in(tuning), HasSubstr("It meets the target of 2 ms in 3 of 3 runs"));
  EXPECT_THAT(tuned(within(100ms))["options"].get<std::string>(), HasSubstr("generational"));
}

TEST_F(Tunings, KeepToWhatIsGiven) {
  const Json tuning =
      tuned(within(2ms), usual_truth,
            {{"heap", "", {"200M"}}, {"collector", "", {"concurrent"}}, {"rate", "", {"70"}}});
  for (const Json& candidate : tuning["candidates"])
    EXPECT_LE(candidate["changes"].size(), candidate["changes"].count("region-size"));
  EXPECT_THAT(rates_, testing::ElementsAre(70));
}

TEST_F(Tunings, SayWhenNothingMeetsTheTarget) {
  const Json tuning = tuned(within(100us), [](const RunPlan& plan) {
    return Truth{plan.heap.collector == "concurrent" ? 0.3 : 5};
  });
  EXPECT_TRUE(tuning["options"].is_null());
  EXPECT_THAT(
      verdict_in(tuning),
      testing::ContainsRegex("No candidate meets the target of 0.1 ms.*nearest.*concurrent"));
}

TEST_F(Tunings, ForgiveAMachineThatStopsNowAndThen) {
  int runs = 0;
  const Json tuning = tuned(within(2ms), [&](const RunPlan& plan) {
    Truth truth = usual_truth(plan);
    if (++runs % 7 == 0) truth.p999_ms = 33;
    return truth;
  });
  EXPECT_THAT(tuning["options"].get<std::string>(), HasSubstr("--pause-goal 1ms"));
}

TEST_F(Tunings, AdviseNoChangeOnATieAndMentionAClearGainElsewhere) {
  noise_ = std::lognormal_distribution<double>{0, 0};
  const Json tuning = tuned({}, [](const RunPlan& plan) {
    return Truth{.throughput = plan.heap.region_size == 4_MiB ? 2000.0 : 1000.0};
  });
  EXPECT_EQ(tuning["region_size_bytes"], tuning["present_region_size_bytes"]);
  EXPECT_THAT(verdict_in(tuning),
              testing::AllOf(HasSubstr("so change nothing"),
                             testing::ContainsRegex(
                                 "For throughput there is a clear gain, to 2.00 .* with 4M"),
                             testing::Not(HasSubstr("For memory"))));
}

}  // namespace
}  // namespace tessera::test
