#include <random>

#include <tessera/experiments/analysis/estimate.hpp>
#include <tessera/experiments/analysis/log_reader.hpp>
#include <tessera/experiments/analysis/ratio.hpp>
#include <tessera/experiments/analysis/step_parts.hpp>
#include <tessera/experiments/analysis/summary_output.hpp>
#include <tessera/experiments/analysis/utilisation.hpp>
#include <tessera/experiments/lab/sweep/sweep_folder.hpp>
#include <tessera/tests/experiments/lab/workbench.hpp>
#include <tessera/workloads/rng.hpp>

namespace tessera::test {
namespace {

using namespace experiments;

Clock::time_point at_ns(std::int64_t nanoseconds) {
  return Clock::time_point{Duration{nanoseconds}};
}

TEST(Utilisation, IsTheLeastOverEverySpan) {
  for (std::uint64_t seed = 1; seed <= 200; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    workloads::Rng rng{seed, 0};
    History history;
    std::vector<int> is_lost(140);
    for (unsigned i = rng.below(8); i > 0; --i) {
      const unsigned start = rng.below(120);
      const unsigned length = 1 + rng.below(15);
      if (rng.below(2) == 0) {
        history.pauses.push_back({.start = at_ns(start), .duration = Duration{length}});
      } else {
        history.stalls.push_back(
            {.thread = "slow", .start = at_ns(start), .duration = Duration{length}});
      }
      std::fill_n(is_lost.begin() + start, length, 1);
    }
    history.stalls.push_back({.thread = "slow", .start = at_ns(50), .duration = Duration{2}});
    is_lost[50] = is_lost[51] = 1;
    history.stalls.push_back({.thread = "less slow", .start = at_ns(70), .duration = Duration{1}});

    const Utilisation curve{history, {at_ns(10), at_ns(110)}, Utilisation::Lost::pauses_and_stalls};
    for (const int width : {1, 7, 30, 100}) {
      int worst = 0;
      for (auto first = is_lost.begin() + 10; first + width <= is_lost.begin() + 110; ++first)
        worst = std::max(worst, std::accumulate(first, first + width, 0));
      EXPECT_NEAR(curve.minimum(Duration{width}).value(), 1 - 1.0 * worst / width, 1e-9) << width;
    }
    EXPECT_FALSE(curve.minimum(Duration{101}));
  }
}

TEST(Percentiles, AreFlaggedUntilThereAreEnoughSamples) {
  const auto too_few = [](std::size_t count) {
    return distribution_json(Distribution::of(std::vector<Duration>(count, Duration{1})))["too_few"]
        .dump();
  };
  EXPECT_EQ(too_few(298), R"(["p99","p999","p9999"])");
  EXPECT_EQ(too_few(299), R"(["p999","p9999"])");
  EXPECT_EQ(too_few(2994), R"(["p999","p9999"])");
  EXPECT_EQ(too_few(2995), R"(["p9999"])");
  EXPECT_EQ(too_few(29955), R"(["p9999"])");
  EXPECT_EQ(too_few(29956), "[]");
}

TEST(Estimates, UseStudentsT) {
  const Estimate estimate = Estimate::of(std::array{9.0, 10.0, 11.0});
  EXPECT_DOUBLE_EQ(estimate.mean, 10);
  EXPECT_NEAR(estimate.margin, 4.3027 / std::sqrt(3), 1e-4);
  EXPECT_TRUE(std::isnan(Estimate::of(std::array{9.0}).margin));
}

TEST(Ratios, HaveIntervalsThatHoldTheTruthNineteenTimesInTwenty) {
  std::mt19937 random{1};
  const auto runs = [&](double mean, double noise) {
    std::vector<double> values(4);
    for (double& value : values) value = mean * std::lognormal_distribution{0.0, noise}(random);
    return values;
  };
  std::array<int, 3> held{};
  for (int i = 0; i < 2000; ++i) {
    const std::array ratios{Ratio::of_pairs(runs(4, 0.1), runs(2, 0.3)),
                            Ratio::of_groups(runs(8, 0.3), runs(1, 0.1))};
    const auto holds = [](const Ratio& ratio, double truth) {
      return ratio.low() < truth && truth < ratio.high() ? 1 : 0;
    };
    held[0] += holds(ratios[0], 2);
    held[1] += holds(ratios[1], 8);
    held[2] += holds(Ratio::geometric_mean(ratios), 4);
  }
  EXPECT_THAT(held, testing::Each(testing::AllOf(testing::Gt(1860), testing::Lt(1950))))
      << "seed 1";
  EXPECT_FALSE(Ratio::of_pairs(std::array{2.0}, std::array{1.0}).is_clear());
  EXPECT_FALSE(Ratio::of_groups(std::array{0.0, 1.0}, std::array{1.0, 1.0}).is_known());
}

TEST(StepParts, AddUpAndCountNothingTwice) {
  History history;
  history.pauses = {{.start = at_ns(95), .duration = Duration{10}},
                    {.start = at_ns(150), .duration = Duration{20}}};
  history.stalls = {{.thread = "own", .start = at_ns(120), .duration = Duration{60}},
                    {.thread = "other", .start = at_ns(100), .duration = Duration{200}}};
  const StepParts parts =
      StepParts::of({"own", at_ns(100), Duration{200}, Duration{30}, Duration{70}}, history);
  EXPECT_EQ(parts.pauses, Duration{5 + 20});
  EXPECT_EQ(parts.stalls, Duration{60 - 20});
  EXPECT_EQ(parts.queueing, Duration{30 - 5 - 10});
  EXPECT_EQ(parts.monitors, Duration{70});
  EXPECT_EQ(parts.rest, Duration{50});
  EXPECT_EQ(parts.main_pause, &history.pauses[1]);
}

TEST(Footprint, NeedsAPauseInTheWindowButNoCensusThere) {
  History history;
  history.censuses.push_back({.at = at_ns(5), .remembered_bytes = 100});
  history.pauses.push_back({.start = at_ns(20), .duration = Duration{1}});
  const HeapShape heap{8_MiB, 1_MiB, 1};
  EXPECT_EQ(Summary(history, {at_ns(10), at_ns(30)}, heap).regions.value().footprint_bytes, 100);
  EXPECT_FALSE(Summary(history, {at_ns(10), at_ns(15)}, heap).regions);
}

class Logs : public Workbench {
 protected:
  /// Makes gc.jsonl, and returns what the heap itself reported.
  History record() const {
    Heap heap{{.size = 8_MiB, .events = file("gc.jsonl")}};
    const Recorder recorder{heap.events()};
    Mutator m{heap, "<main>"};
    const Local list{m, new_list(m, 5000)};
    for (int i = 0; i < 6; ++i) {
      if (i == 2) heap.end_warmup();
      const Request request{m};
      new_list(m, 20000);
      m.collect(i == 3 ? Collection::concurrent : Collection::young);
    }
    heap.end_measurement();
    m.collect();
    return recorder.history();
  }
};

TEST_F(Logs, ReadBackToTheSameSummary) {
  const History history = record();
  const Log log = read_log(file("gc.jsonl"));
  EXPECT_EQ(log.caveat, "");
  const Summary read_back{log.history, log.measured(), log.heap};
  EXPECT_EQ(read_back.steps.count, 4U);
  EXPECT_EQ(read_back.count(PauseKind::full), 0U);
  EXPECT_EQ(summary_json(read_back),
            summary_json({history, log.span.within_marks(history), log.heap}));
}

TEST_F(Logs, OpenUpToTheLastWholeLineWhereverTheyAreCut) {
  record();
  const std::string whole = read("gc.jsonl");
  for (std::size_t length = whole.find('\n'); length + 1 < whole.size(); length += 97) {
    const std::string part = whole.substr(0, length);
    write("cut.jsonl", part);
    std::size_t pauses = 0;
    for (std::size_t at = 0; (at = whole.find(R"({"event":"pause")", at + 1)) < length;)
      pauses += whole.find('\n', at) <= length ? 1 : 0;
    const Log log = read_log(file("cut.jsonl"));
    EXPECT_EQ(log.history.pauses.size(), pauses) << length;
    EXPECT_THAT(log.caveat, HasSubstr("cut off")) << length;
  }
}

TEST_F(Logs, OpenAfterWindowsHasSavedThemAndSkipWhatIsNew) {
  const std::size_t pauses = record().pauses.size();
  succeed(
      R"((printf '\357\273\277'; sed 's/$/\r/; 2i{"event":"from the future"}' gc.jsonl; echo) > saved.jsonl)");
  const Log log = read_log(file("saved.jsonl"));
  EXPECT_EQ(log.history.pauses.size(), pauses);
  EXPECT_EQ(log.caveat, "");
}

TEST_F(Logs, AreRefusedWithTheLineThatIsWrong) {
  record();
  succeed(
      "sed '3s/^{/[/' gc.jsonl > torn.jsonl; sed '1s/\"format_version\":1/\"format_version\":2/' "
      "gc.jsonl > newer.jsonl; "
      ": > empty.jsonl");
  for (const auto& [name, cause] : {std::pair{file("torn.jsonl"), "torn.jsonl:3:"},
                                    {file("newer.jsonl"), "newer"},
                                    {file("empty.jsonl"), "not an event log"},
                                    {file("tiny.toml"), "not an event log"},
                                    {file("none.jsonl"), "No such file"},
                                    {"/dev/zero", "not an event log"}}) {
    EXPECT_THAT(message_of<ConfigurationError>([&path = name] { read_log(path); }),
                HasSubstr(cause));
  }
}

// These files must never change: they stand for what users have saved.
TEST_F(Logs, AndSweepsOfEachFormatVersionStillOpen) {
  const std::string saved = TESSERA_SOURCE_DIR "/tests/experiments/lab/fixtures/";
  const Log log = read_log(saved + "events-1.jsonl");
  EXPECT_EQ(log.caveat, "");
  EXPECT_EQ(log.history.pauses.size(),
            std::stoul(sh("grep -c '\"event\":\"pause\"' '" + saved + "events-1.jsonl'").out));
  EXPECT_EQ(log.measured().requests_in(log.history).count(), 30U);
  EXPECT_THAT(succeed("tessera export '" + saved + "sweep-1' --format csv").out,
              testing::AllOf(HasSubstr(",ok,"), HasSubstr(",refused,")));
  succeed(fmt::format(
      "tessera report '{0}events-1.jsonl' --out log.html && tessera report '{0}sweep-1' --out "
      "sweep.html && tessera export '{0}sweep-1' --format latex",
      saved));
  EXPECT_THAT(read("log.html"), HasSubstr("The pause goal of 10 ms was"));

  // Its own plan has nothing to add to it, and so leaves it in its own version.
  succeed("cp -r '" + saved + "sweep-1' s");
  const Schedule old = SweepFolder{file("s")}.schedule();
  Plan plan = old.plan;
  EXPECT_EQ(SweepFolder(file("s"), plan).schedule().jobs, old.jobs);
  EXPECT_EQ(read("s/sweep.json"), read_file(saved + "sweep-1/sweep.json"));
  ++plan.runs;
  const SweepFolder extended{file("s"), plan};
  EXPECT_THAT(extended.schedule().rounds, testing::ElementsAre(0, 0, 1, 1));
  EXPECT_EQ(extended.results().size(), 2U);
}

}  // namespace
}  // namespace tessera::test
