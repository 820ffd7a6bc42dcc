#include <tessera/experiments/analysis/estimate.hpp>
#include <tessera/experiments/analysis/log_reader.hpp>
#include <tessera/experiments/analysis/summary_output.hpp>
#include <tessera/experiments/analysis/utilisation.hpp>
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
}

}  // namespace
}  // namespace tessera::test
