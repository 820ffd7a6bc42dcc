// The laboratory on programs that are not its own.

#include <tessera/experiments/analysis/log_reader.hpp>
#include <tessera/experiments/lab/program.hpp>
#include <tessera/tests/experiments/lab/workbench.hpp>

namespace tessera::test {
namespace {

using namespace experiments;

class Programs : public Workbench {
 protected:
  Trial trial_of(std::vector<std::string> habits, const Settings& settings = {},
                 double time_limit_s = 600) const {
    habits.insert(habits.begin(), TESSERA_AWKWARD_PROGRAM);
    return run_trial({.program = habits, .time_limit_s = time_limit_s}, settings, logs());
  }

  /// Runs a script, in which $0 is the program. Its time is not up until `is_ready`, however long
  /// that takes on this machine.
  Trial stop_when(const std::function<bool()>& is_ready, const std::string& script,
                  const Settings& settings) const {
    const auto patient = [&](Command command, const Path& folder) {
      command.reprieve = [&, usual = command.reprieve, has_waited = false]() mutable {
        if (std::exchange(has_waited, true)) return usual();
        const auto limit = Clock::now() + std::chrono::minutes{2};
        while (!is_ready() && Clock::now() < limit)
          std::this_thread::sleep_for(std::chrono::milliseconds{5});
        EXPECT_TRUE(is_ready()) << "this never got ready: " << script;
        return Clock::now() + std::chrono::milliseconds{1};
      };
      return execute(command, folder);
    };
    std::filesystem::remove_all(logs());
    make_folder(logs());
    return run_program({.program = {"sh", "-c", script, TESSERA_AWKWARD_PROGRAM}}, settings, logs(),
                       patient);
  }

  /// Stops the script once it, or the program, has printed "ready".
  Trial stop_when_ready(const std::string& script, const std::string& duration = "1ms") const {
    return stop_when([&] { return read_file(logs() + "/stdout").starts_with("ready"); }, script,
                     {{"duration", duration}});
  }

  Trial trial_of_script(const std::string& script) const {
    return run_trial(
        {.program = {"sh", "-c", script, TESSERA_AWKWARD_PROGRAM}, .directory = file("")}, {},
        logs());
  }

  bool is_log_whole() const { return read_log(event_logs_in(logs()).at(0)).caveat.empty(); }

  std::string logs() const { return file(R"(the "run's" 100%perfect \"logs\n\)"); }
};

TEST_F(Programs, HaveTheirOptionsOverriddenAndTheirWarmUpLeftOut) {
  const Trial trial = trial_of({"warms-up"}, {{"region-size", "128K"}});
  ASSERT_TRUE(trial.is_ok()) << trial.message;
  EXPECT_EQ(trial.result["options"]["region_size_bytes"], 128_KiB);
  EXPECT_EQ(trial.result["step_ms"]["count"], 5);
  EXPECT_EQ(trial.result["pause_ms"]["count"], 5);
  EXPECT_EQ(trial.result["throughput_unit"], "requests/s");
}

TEST_F(Programs, GetALogForEachHeapOfEachProcess) {
  const std::string twice = fmt::format("'{0}' has-two-heaps; '{0}'", TESSERA_AWKWARD_PROGRAM);
  const Trial trial = run_trial({.program = {"sh", "-c", twice}}, {}, logs());
  EXPECT_EQ(event_logs_in(logs()).size(), 3U);
  EXPECT_EQ(trial.result["step_ms"]["count"], 3 + 7 + 7);
  EXPECT_EQ(trial.result["pause_ms"]["count"], 3 + 7 + 7);
}

TEST_F(Programs, AreStoppedEvenIfTheyIgnoreIt) {
  const Trial trial = stop_when_ready(R"(exec "$0" never-ends ignores-sigterm)");
  EXPECT_TRUE(trial.is_ok()) << trial.message;
  EXPECT_FALSE(trial_of({"never-ends"}, {}, 0.1).is_ok());
}

TEST_F(Programs, AreMeasuredForTheWholeDurationAfterTheirWarmUp) {
  const Trial trial =
      stop_when_ready(R"(sleep 0.1; exec "$0" warms-up marks-its-end never-ends)", "1s");
  const auto events = read_events(event_logs_in(logs()).at(0));
  const auto mark =
      std::ranges::find_if(events, [](const auto& event) { return event["event"] == "mark"; });
  ASSERT_NE(mark, events.end());
  const Duration marked{events.front()["origin_ns"].get<long>() + mark->at("at_ns").get<long>()};
  EXPECT_GE(Clock::now().time_since_epoch(), marked + std::chrono::seconds{1});
  EXPECT_EQ(trial.result["step_ms"]["count"], 5);
}

TEST_F(Programs, ThatAScriptLeavesBehindGetTimeToEnd) {
  write("server",
        "trap 'sleep 0.2; echo > done; exit' TERM; echo > ready; while :; do sleep 0.05; done");
  const std::string script = "sh server & until [ -e ready ]; do sleep 0.01; done";
  constexpr std::chrono::minutes kPatience{2};
  const Command command{.words = {"sh", "-c", script},
                        .directory = file(""),
                        .stop_after = kPatience,
                        .grace = kPatience};
  EXPECT_TRUE(execute(command, file("")).succeeded()) << "the server never got ready";
  EXPECT_EQ(read("done"), "\n");
}

TEST_F(Programs, LeaveNoTemporaryFilesWhenTheTunerIsKilled) {
  const Outcome outcome =
      sh("mkdir tmp; TMPDIR=$PWD/tmp tessera tune -- sh -c 'ls tmp > seen; kill -9 $PPID'; "
         "cat seen; timeout 120 sh -c 'until rmdir tmp; do sleep 0.1; done'");
  EXPECT_EQ(outcome.status, 0) << "the temporary folder is still there";
  EXPECT_THAT(outcome.out, HasSubstr("tessera-"));
}

TEST_F(Programs, FailWithTheCause) {
  EXPECT_EQ(trial_of({"crashes"}).problem(), "failed: exit status 7: the database is gone");
  EXPECT_THAT(trial_of({"is-deaf"}).problem(), HasSubstr("no event log"));
  EXPECT_EQ(trial_of({}, {{"heap", "4M"}, {"region-size", "64K"}}).status, Status::out_of_memory)
      << "though it exits with 0";
  expect_refusal("tessera tune -- ./missing", "cannot start \"./missing\": No such file");
  expect_refusal("tessera run trees -- ./missing", "take a program");
}

TEST_F(Programs, ThatCrashUnderAScriptFailAndKeepTheirLogsCutOff) {
  for (const auto& [habit, cause] :
       {std::pair{"aborts", "ended with signal 6"}, {"is-killed", "died before its time was up"}}) {
    const Trial trial =
        stop_when_ready(fmt::format(R"("$0" {} & wait; echo ready; sleep 1000)", habit));
    EXPECT_EQ(trial.status, Status::failed) << habit;
    EXPECT_THAT(trial.message, HasSubstr(cause));
    EXPECT_FALSE(is_log_whole()) << habit;
  }
  EXPECT_THAT(trial_of_script(R"("$0" aborts & wait)").problem(), HasSubstr("signal 6"));
  EXPECT_THAT(trial_of_script(R"("$0" gives-up & wait)").problem(),
              HasSubstr("exit status 7: the disk is full"));
}

TEST_F(Programs, ThatAScriptEndsOnPurposeHaveNotCrashed) {
  const std::string start =
      R"sh(ready=$(mktemp -u -p .); mkfifo $ready; "$0" never-ends > $ready & read line < $ready; )sh";
  for (const char* end : {"kill $!; wait", "kill -9 $!; wait", "true"})
    EXPECT_EQ(trial_of_script(start + end).message, "") << end;

  EXPECT_EQ(stop_when_ready(R"("$0" never-ends & wait)").message, "");
  EXPECT_TRUE(is_log_whole()) << "the laboratory stopped it";
  if (TESSERA_SANITIZED) return;  // An exit with a heap alive is a leak.
  EXPECT_EQ(stop_when_ready(R"("$0" exits; echo ready; sleep 1000)").message, "");
  EXPECT_FALSE(is_log_whole()) << "the laboratory did not stop it";
}

TEST_F(Programs, AreNotTunedForMemoryByARunWithNoPause) {
  write("program", fmt::format("case $TESSERA_OPTIONS in *=256K*) habit=never-pauses;; esac\n"
                               "exec '{}' $habit",
                               TESSERA_AWKWARD_PROGRAM));
  const auto tuning = succeed(
                          "tessera tune --objective memory --region-size 256K --budget 0s "
                          "--duration 10min --json --events gc.jsonl -- sh program")
                          .json();
  EXPECT_EQ(tuning["candidates"][0]["standing"], "failed");
  EXPECT_THAT(tuning["candidates"][0]["failure"].get<std::string>(), HasSubstr("no pause"));
  EXPECT_EQ(tuning["region_size_bytes"], 1_MiB);
  EXPECT_EQ(read_events(file("gc.jsonl")).at(0)["options"]["region_size_bytes"], 1_MiB);
}

TEST_F(Programs, HaveASmallestHeap) {
  const auto least =
      succeed(fmt::format("tessera minheap --region-size 256K --runs 1 --json -- '{}'",
                          TESSERA_AWKWARD_PROGRAM))
          .json();
  EXPECT_THAT(least["min_heap_bytes"].get<std::size_t>(),
              testing::AllOf(testing::Gt(5_MiB), testing::Le(6_MiB)));
}

// Memory, unlike time, gives the same answer on any machine.
TEST_F(Programs, AreTunedWithReasons) {
  const std::string tune = fmt::format(
      "tessera tune --objective memory --region-size 64K,1M,4M --budget 0s --duration 10min {{}} "
      "-- '{}'",
      TESSERA_AWKWARD_PROGRAM);
  const auto tuning = succeed(fmt::format(fmt::runtime(tune), "--json")).json();
  EXPECT_EQ(tuning["region_size_bytes"], 64_KiB);
  EXPECT_EQ(tuning["present_region_size_bytes"], 1_MiB);
  EXPECT_EQ(tuning["is_distinct"], true);
  EXPECT_EQ(tuning["options"], "--region-size 64K");
  EXPECT_EQ(tuning["candidates"][2]["standing"], "failed");
  EXPECT_EQ(tuning["candidates"][1]["humongous_share"]["mean"], 1);
  EXPECT_EQ(tuning["candidates"][1]["tail_waste_bytes"]["mean"].get<double>(),
            1_MiB - 2 * kAlignment - (kReferenceBits == 32 ? 0 : 8));
  EXPECT_THAT(succeed(fmt::format(fmt::runtime(tune), "")).out,
              testing::AllOf(HasSubstr("The best for memory, confirmed in 3 fresh runs: 64K."),
                             HasSubstr("TESSERA_OPTIONS='--region-size 64K' ")));
}

TEST_F(Programs, AreHeldToALatencyTargetIfTheyMarkRequests) {
  const std::string tune = fmt::format(
      "tessera tune --latency-target 1ns --collector mark-sweep --heap 16M --region-size 1M "
      "--budget "
      "0s --duration 10min -- '{}'",
      TESSERA_AWKWARD_PROGRAM);
  const Outcome outcome = sh(tune);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("No candidate meets the target"));
  EXPECT_THAT(sh(tune + " never-pauses").err, HasSubstr("marks each with tessera::Request"));
  expect_refusal("tessera tune trees --latency-target 2ms --objective memory", "excludes");
}

TEST_F(Programs, AndWorkloadsAreDescribed) {
  const auto program =
      succeed(fmt::format("tessera describe --json -- '{}' has-two-heaps", TESSERA_AWKWARD_PROGRAM))
          .json()["workloads"][0];
  EXPECT_EQ(program["sizes"].back()["up_to_bytes"], 8_MiB);
  EXPECT_NEAR(program["peak_live_bytes"].get<double>(), 5_MiB, 64_KiB);

  // What waits for its finalizer is alive, and how much that is depends on the clock.
  succeed("grep -v finalizer tiny.toml > certain.toml");
  const auto workload =
      succeed("tessera describe certain.toml --shards 8 --json").json()["workloads"][0];
  EXPECT_NEAR(
      workload["allocated_bytes"].get<double>() / workload["run"]["allocated_bytes"].get<double>(),
      1, 0.02);
  EXPECT_EQ(workload["live"].back()["live_bytes"], workload["run"]["live_bytes"]);
  EXPECT_GT(workload["allocated_bytes_per_s"], 0);
  EXPECT_THAT(
      succeed("tessera describe tiny.toml --shards 1").out,
      testing::ContainsRegex("turnover.*Live data over time.*Sizes.*Survival.*old to young"));
  EXPECT_THAT(succeed("tessera describe --latex --shards 1 tiny.toml,'" TESSERA_SOURCE_DIR
                      "/tests/experiments/traces/fixtures/version-1.trace'")
                  .out,
              testing::ContainsRegex("\ntiny.toml & .*\nversion-1.trace & "));
  expect_refusal("tessera describe trees --heap 1G,2G", "describe takes one heap");
}

#if !TESSERA_SANITIZED  // a sanitizer would see no code here that the other tests do not show it
TEST_F(Programs, TheServerOfTheManualIsSteeredAndReportedOutsideTheTree) {
  std::filesystem::copy(TESSERA_SOURCE_DIR "/docs/examples/server", file("server"));
  succeed("cd server && cmake -B . -G Ninja -DTessera_DIR='" TESSERA_BINARY_DIR "' && ninja");
  const auto has_paused = [&] {
    const std::vector<Path> files = event_logs_in(logs());
    return !files.empty() && read_file(files[0]).find(R"("pause")") != std::string::npos;
  };
  const std::string server = "exec " + shell_word(file("server/server"));
  const Trial own = stop_when(has_paused, server, {{"duration", "1ms"}});
  EXPECT_EQ(own.result["options"]["region_size_bytes"], 16_MiB);
  const Trial steered =
      stop_when(has_paused, server, {{"duration", "1ms"}, {"region-size", "256K"}});
  ASSERT_TRUE(steered.is_ok()) << steered.message;
  EXPECT_EQ(steered.result["options"]["region_size_bytes"], 256_KiB);
  std::filesystem::copy(event_logs_in(logs()).at(0), file("gc.jsonl"));
  EXPECT_EQ(succeed("tessera report gc.jsonl --out server.html").err, "");
  EXPECT_THAT(read("server.html"), HasSubstr("Pauses over time"));
}

TEST_F(Programs, AndBuiltInWorkloadsAreTunedAlike) {
  const auto tuning =
      succeed(
          "tessera tune buffers --shards 2 --heap 48M --objective throughput --budget 0s --json")
          .json();
  EXPECT_EQ(tuning["candidates"].size(), 6U);
  EXPECT_EQ(tuning["reasons"].size(), 4U);
  expect_refusal("tessera tune buffers --objective speed", "p99, throughput, memory or latency");
  expect_refusal("tessera tune buffers --heap 1G,2G", "tune takes one heap");
}
#endif

}  // namespace
}  // namespace tessera::test
