// These need a JVM. The suite named Exhaustive is left to `./dev test --all`.

#include <csignal>

#include <tessera/tests/experiments/lab/workbench.hpp>
#include <tessera/workloads/workload.hpp>

namespace tessera::test {
namespace {

class Recording : public Workbench {
 protected:
  void SetUp() override {
    if (TESSERA_SANITIZED) GTEST_SKIP() << "the agent has no sanitizer";
  }

  void compile(const std::string& source, const std::string& jars = {}) const {
    succeed(fmt::format("javac -nowarn -d . -cp \"$(dirname '{0}/{1}'):{2}\" '{0}/{1}'",
                        TESSERA_SOURCE_DIR, source, jars));
  }
  void compile_awkward() const { compile("tests/experiments/traces/fixtures/Awkward.java"); }

  /// What `record --json` printed, after the program's own output.
  static nlohmann::json report_in(const std::string& out) {
    return nlohmann::json::parse(out.substr(out.rfind('\n', out.size() - 2) + 1));
  }

  void expect_faithful(const nlohmann::json& report, const std::string& flags = {}) const {
    EXPECT_GE(report["allocated_share"], 0.97);
    EXPECT_LE(report["live_error"], 0.03) << report["checkpoints"];
    EXPECT_LE(report["root_share"], 0.01);
    EXPECT_EQ(succeed("tessera run a.trace --json " + flags).json()["checksum"],
              report["checksum"]);
  }
};

TEST_F(Recording, SeesWhatBytecodeHidesAndLeavesTheProgramAsItIs) {
  compile_awkward();
  const Outcome plain = sh("echo input | java Awkward");
  const Outcome recorded = sh("echo input | tessera record --json --out a.trace -- java Awkward");
  EXPECT_EQ(plain.status, 6);
  EXPECT_EQ(recorded.status, plain.status);
  EXPECT_EQ(recorded.err, plain.err);
  EXPECT_THAT(recorded.out, testing::StartsWith(plain.out + "{"));
  const auto report = report_in(recorded.out);
  EXPECT_GT(report["checkpoints"].back()["live_objects"], 90'000);
  expect_faithful(report);
  EXPECT_EQ(succeed("ls -A | grep -v '[.]class$'").out, "a.trace\ntiny.toml\n");
}

TEST_F(Recording, OfH2IsFaithfulAndReplaysUnderOtherCollectors) {
  compile("workloads/programs/H2Shop.java");
  const auto report = report_in(succeed("tessera record --json --out a.trace -- java -cp "
                                        ".:/usr/share/java/h2.jar H2Shop 1000 400")
                                    .out);
  EXPECT_GE(report["threads"], 5);
  for (const char* collector : {"regional", "semispace", "refcount"})
    expect_faithful(report, fmt::format("--heap 16M --collector {}", collector));
}

TEST_F(Recording, IsFaithfulIfTheProgramEndsWithReferencesPending) {
  compile("tests/experiments/traces/fixtures/Backlog.java");
  expect_faithful(report_in(succeed("tessera record --json --out a.trace -- java Backlog").out));
}

TEST_F(Recording, OfAServerEndsWithASignalOrAfterItsDuration) {
  compile_awkward();
  for (const int signal : {SIGINT, SIGTERM}) {
    const Outcome interrupted = sh(fmt::format(
        "rm -f out && mkfifo out && {{ tessera record --json --out a.trace -- java Awkward serve "
        ">out & }} && {{ grep -q serving && kill -{} $! && cat; }} <out; wait $!",
        signal));
    EXPECT_EQ(interrupted.status, 128 + signal);
    EXPECT_THAT(interrupted.out, HasSubstr("goodbye"));
    expect_faithful(report_in(interrupted.out));
  }

  // This script tries the JVM first, and does not wait for the server. The time may be up before
  // the server has its shutdown hook, but a trace is whole only if the JVM shut down in order.
  const Outcome timed = succeed(
      "tessera record --json --out a.trace --duration 500ms -- sh -c 'java -version; java Awkward "
      "serve &'");
  EXPECT_EQ(report_in(timed.out)["is_whole"], true);
  EXPECT_EQ(succeed("tessera run a.trace --json").json()["checksum"],
            report_in(timed.out)["checksum"]);
}

// On the boot class path the program passes for the JVM's own start, however long it has run.
TEST_F(Recording, ThatEndsBeforeTheProgramBeginsSaysSo) {
  compile_awkward();
  const Outcome early = succeed(
      "tessera record --out a.trace --duration 1ms -- java -Xbootclasspath/a:. Awkward serve");
  EXPECT_THAT(early.err, HasSubstr("--duration ended the JVM before"));
}

TEST_F(Recording, RefusesWhatWouldLoseAFileOrGiveNoTrace) {
  write("app.jar", "precious");
  expect_refusal("tessera record --out app.jar -- java -cp lib:app.jar Main", "app.jar");
  expect_refusal("tessera record --out no/a.trace -- java -version", "cannot write");
  expect_refusal("tessera record --out a.trace", "needs a command");
  expect_refusal("tessera record --out a.trace java -jar app.jar", "needs a command after --");
  expect_refusal("tessera run app.jar", "tessera record");
  expect_refusal("tessera record --out a.trace -- no-such-program", "cannot start");
  expect_refusal("tessera record --out app.jar -- true", "ran no Java program");
  EXPECT_EQ(read("app.jar"), "precious");
}

TEST_F(Recording, OfAProgramThatFailsKeepsTheEarlierTrace) {
  compile_awkward();
  const std::string earlier = "tessera-trace 1\nprecious";
  write("a.trace", earlier);
  write("a.old.trace", "older");
  const Outcome misspelt = sh("tessera record --out a.trace -- java Akward");
  EXPECT_EQ(misspelt.status, 2);
  EXPECT_THAT(misspelt.err, HasSubstr("ran no Java program"));
  EXPECT_EQ(read("a.trace"), earlier);

  // ZGC cannot collect once the JVM has begun to shut down.
  const Outcome failed =
      sh("echo input | tessera record --json --out a.trace -- java -XX:+UseZGC Awkward");
  EXPECT_EQ(failed.status, 6);
  expect_faithful(report_in(failed.out));
  EXPECT_EQ(read("a.old2.trace"), earlier);
  EXPECT_EQ(read("a.old.trace"), "older");
}

class ExhaustiveTwinRecording : public Recording,
                                public testing::WithParamInterface<const char*> {};

// Suite runs a twin twice, and asks for a collection after each with the data still held. The last
// checkpoint has only what the JVM itself keeps.
TEST_P(ExhaustiveTwinRecording, AllocatesAndKeepsWhatTheCppTwinDoes) {
  compile("workloads/java/Suite.java");
  const auto report = report_in(
      succeed(fmt::format("tessera record --json --out a.trace -- java Suite {} 1 1 1", GetParam()))
          .out);
  expect_faithful(report);
  std::vector<nlohmann::json> ends;
  std::ranges::copy_if(report["checkpoints"], std::back_inserter(ends),
                       [](const nlohmann::json& at) { return at["is_requested"].get<bool>(); });
  ASSERT_EQ(ends.size(), 2U);
  const auto twin = succeed(fmt::format("tessera run {} --shards 1 --json", GetParam())).json();
  for (const auto& [key, before] : {std::pair{"allocated_bytes", ends.front()},
                                    std::pair{"live_bytes", report["checkpoints"].back()}}) {
    const double ratio =
        (ends.back()[key].get<double>() - before[key].get<double>()) / twin[key].get<double>();
    fmt::print("{}: {} is {:.3f} of the C++ twin's\n", GetParam(), key, ratio);
    EXPECT_NEAR(ratio, 1, 0.1) << key;
  }
}

INSTANTIATE_TEST_SUITE_P(Exhaustive, ExhaustiveTwinRecording,
                         testing::Values("trees", "cache", "splay", "graph", "exchange", "trie",
                                         "buffers", "refs"),
                         [](const auto& one) { return std::string{one.param}; });

}  // namespace
}  // namespace tessera::test
