#include <tessera/experiments/lab/sweep/plan_reader.hpp>
#include <tessera/experiments/lab/sweep/scaling.hpp>
#include <tessera/experiments/lab/sweep/schedule.hpp>
#include <tessera/tests/experiments/lab/workbench.hpp>

namespace tessera::test {
namespace {

using namespace experiments;

class Plans : public Workbench {
 protected:
  Plan plan_of(const std::string& text) const {
    write("plan.toml", text);
    return plan_from(entries_for_target(file("plan.toml")));
  }

  std::string error_in(const std::string& text) const {
    return message_of<ConfigurationError>([&] { plan_of(text); });
  }

  static std::vector<std::string> cells_of(const Plan& plan) {
    std::vector<std::string> cells;
    for (const Cell& cell : Schedule::of(plan).cells) cells.push_back(describe(cell.planned));
    return cells;
  }
};

TEST_F(Plans, MeanTheSameHoweverTheyAreTypedOrSaved) {
  const Plan clean = plan_of(
      "workload = 'trees'\nregion_size = ['256K', '4M']\npause_goal = '500us'\npretouch = true\n");
  EXPECT_EQ(plan_of("\xef\xbb\xbfpretouch = 'yes'\r\npause-goal = '0.5 ms'\r\nregion-size = "
                    "[262144, '4 MiB']\r\n"
                    "workload = ['trees']")
                .axes,
            clean.axes);
  EXPECT_EQ(
      plan_of("workload = 'trees'\nregion_size = '256k, 4m'\npause_goal = '500µs'\npretouch = 1")
          .axes,
      clean.axes);
}

TEST_F(Plans, TieAxesTogether) {
  EXPECT_THAT(
      cells_of(plan_of(
          "workload = 'trees'\nthreads = [1, 2]\nseed = [5, 6]\ntie = 'workers = threads'")),
      testing::ElementsAre(
          "gc-workers 1, seed 5, threads 1, trees", "gc-workers 1, seed 6, threads 1, trees",
          "gc-workers 2, seed 5, threads 2, trees", "gc-workers 2, seed 6, threads 2, trees"));
  EXPECT_THAT(
      cells_of(plan_of(
          "workload = 'trees'\nthreads = [1, 2]\nshards = [8, 16]\ntie = ['threads=shards']")),
      testing::ElementsAre("shards 8, threads 1, trees", "shards 16, threads 2, trees"));
}

TEST_F(Plans, NameTheKeyAndTheLineOfAMistake) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"regoin_size = '1M'", "plan.toml:3: regoin_size: unknown key"},
      {"region_size = ['1M', '3M']",
       "plan.toml:3: region_size: the region size must be a power of two"},
      {"heap = 'lots'", "plan.toml:3: heap: \"lots\" is not a size"},
      {"heap = 4M", "plan.toml:3: in `heap = 4M`"},
      {"heap = []", "plan.toml:3: heap: the list is empty"},
      {"collector = 'g1'", "plan.toml:3: collector: there is no collector"},
      {"collector = 'hotspot-g2'", "choose from hotspot-g1"},
      {"collector = 'hotspot-g1'\ncpus = '0'", "plan.toml:3: collector: the Java twins take no"},
      {"runs = [1, 2]", "plan.toml:3: runs: it takes one value"},
      {"duration = 5", "plan.toml:3: duration: \"5\" is not a time with a unit"},
      {"events = 'gc.jsonl'", "plan.toml:3: events: unknown key"},
      {"[axes]\nheap = '1G'", "plan.toml:3: axes: unknown key"},
      {"tie = 'threads=cpus'", "plan.toml:3: tie: a tie is like"},
      {"tie = 'threads=shards'\nthreads = [1, 2]\nshards = 4", "plan.toml:3: tie: the axes"},
      {"heap = ['1G', '1024M']", "has this twice"},
      {"program = ['./server']", "or else a program"},
      {"placement = 'dense'", "choose from compact, separate, spread"},
      {"metrics = 'speed'", "plan.toml:3: metrics: there is no metric"},
      {"baseline = 'collector=none'", "plan.toml:3: baseline: it names a configuration"},
      {"seed = [1, 2]\nbaseline = 'seed=3'", "choose from 1, 2"},
      {"baseline = 'seed=1'\nseed = [1, 2]\ntie = 'seed=shards'", "cannot be tied"},
      {"config = 'a'", "no plan with sections"},
      {"[config]\nheap = '1G'", "plan.toml:3: config: unknown key; a section has a kind"},
      {"[configs.a]", "plan.toml:3: configs: unknown key; a plan's sections are"},
      {"[config.'a,b']", "a name cannot"},
      {"[config.a]\nruns = 2", "plan.toml:4: runs: unknown key; a configuration has"},
      {"[config.a]\nheap = ['1G', '2G']", "plan.toml:4: heap: a configuration has one value"},
      {"[config.a]\ntessera = 'nowhere'", "plan.toml:4: tessera: there is no command"},
      {"[config.a]\nenvironment = 'A'", "is not NAME=VALUE"},
      {"[config.a]\nprogram = 'true'", "`program` for a plan that has one"},
      {"[config.a]\nbaseline = true\n[config.b]\nbaseline = 'yes'",
       "plan.toml:5: b: \"a\" is the baseline"},
  };
  for (const auto& [lines, cause] : cases)
    EXPECT_THAT(error_in("# a plan\nworkload = 'trees'\n" + lines), HasSubstr(cause));
  EXPECT_THAT(error_in("workloads = ['trees']\nruns = 2"),
              HasSubstr("plan.toml:1: workloads: unknown key"));
  EXPECT_THAT(error_in("program = ['./server']\nthreads = 2"),
              HasSubstr("plan.toml:2: threads: the program would not know"));
}

TEST_F(Plans, PastALimitAreRefusedQuickly) {
  std::string list = "1";
  for (int i = 2; i <= 300; ++i) list += fmt::format(",{}", i);
  EXPECT_THAT(
      error_in(fmt::format(
          "workload = 'all'\nseed = [{0}]\nshards = [{0}]\nthreads = [{0}]\ncores = [{0}]", list)),
      HasSubstr("100000 runs at most"));
  EXPECT_THAT(error_in(std::string(1_MiB, '#')), HasSubstr("over the limit"));
  EXPECT_THAT(error_in("heap = " + std::string(30'000, '[')), HasSubstr("plan.toml:1:"));
}

TEST_F(Plans, MakeNoCellForAnOptionThatIsIgnoredOrReplaced) {
  EXPECT_THAT(
      cells_of(plan_of("workload = 'trees'\ncollector = ['regional', 'semispace', 'hotspot-zgc']\n"
                       "pause_goal = ['1ms', '5ms']\nbackup_trace = [true, false]")),
      testing::ElementsAre("regional, pause-goal 1ms, trees", "regional, pause-goal 5ms, trees",
                           "semispace, trees", "hotspot-zgc, trees"));
  const Plan plan = plan_of(
      "workload = 'trees'\npause_goal = ['1ms', '5ms']\n[config.z_fixed]\npause-goal = '2 ms'\n"
      "[config.free]\nbaseline = true\n[config.copying]\ncollector = 'semispace'");
  EXPECT_THAT(cells_of(plan),
              testing::ElementsAre("z_fixed, trees", "free, pause-goal 1ms, trees",
                                   "free, pause-goal 5ms, trees", "copying, trees"));
  EXPECT_EQ(Schedule::of(plan).cells[0].settings.at("pause-goal"), "2ms");
  EXPECT_EQ(plan.baseline.value_or(Baseline{}).value, "free");
}

TEST_F(Plans, TakeAHeapAsAShareOfTheDefault) {
  const Schedule schedule = Schedule::of(
      plan_of("workload = 'cache'\nheap = '50 %'\ncollector = ['regional', 'semispace']"));
  for (const Cell& cell : schedule.cells)
    EXPECT_EQ(cell.settings.at("heap"), kReferenceBits == 32 ? "416M" : "624M");
  EXPECT_THAT(error_in("program = 'true'\nheap = '50%'"), HasSubstr("a workload's default heap"));
}

TEST_F(Plans, OfTheManualAndTheStudiesAreValid) {
  int plans = 0;
  for (const char* folder : {"/experiments/plans", "/papers"}) {
    for (const Path& path :
         std::filesystem::recursive_directory_iterator{std::string{TESSERA_SOURCE_DIR} + folder}) {
      if (!is_toml_name(path)) continue;
      EXPECT_GT(plan_from(entries_for_target(path)).points().size(), 1U) << path;
      ++plans;
    }
  }
  EXPECT_GE(plans, 7);
}

TEST_F(Plans, ForScalingGrowTheDataAndTheHeapWithTheCores) {
  EXPECT_THAT(
      cells_of(scaling_plan(plan_of("workload = 'trees'\nshards = 12\nheap = '60M'\nduration = 0"),
                            {3, 1_GiB})),
      testing::ElementsAre("cores 1, data fixed, heap 60M, shards 12, threads 1, trees",
                           "cores 2, data fixed, heap 60M, shards 12, threads 2, trees",
                           "cores 3, data fixed, heap 60M, shards 12, threads 3, trees",
                           "cores 1, data growing, heap 20M, shards 4, threads 1, trees",
                           "cores 2, data growing, heap 40M, shards 8, threads 2, trees",
                           "cores 3, data growing, heap 60M, shards 12, threads 3, trees"));
}

TEST_F(Plans, ForScalingGiveEachOfManyThreadsSecondsOfWorkInAHeapThatFits) {
  for (const unsigned cores : {2U, 64U, 96U, 256U}) {
    for (const char* workload : {"trees", "cache"}) {
      const Plan plan =
          scaling_plan(plan_of(fmt::format("workload = '{}'", workload)), {cores, 8_GiB});
      for (const Cell& cell : Schedule::of(plan).cells) {
        SCOPED_TRACE(describe(cell.settings));
        const RunPlan run = plan.subject.run_plan(cell.settings);
        EXPECT_EQ(run.duration, std::chrono::seconds{2});
        EXPECT_GE(run.shards / run.threads, cores <= 96 ? 4U : 1U);
        EXPECT_LE(run.heap.size, 8_GiB);
      }
    }
  }
}

using Descriptions = Workbench;

TEST_F(Descriptions, GiveOneChecksumWhateverCollectsThem) {
  const auto run = [&](const std::string& flags) {
    return succeed("tessera run tiny.toml --shards 4 --heap 2M --json " + flags).json();
  };
  const auto first = run("--verify");
  EXPECT_EQ(first["workload"], "tiny");
  EXPECT_EQ(first["options"]["threads"], 1);
  EXPECT_EQ(first["step_ms"]["count"], 4 * 30);
  EXPECT_GT(first["finalizers"]["run"], 20);
  EXPECT_EQ(run("--threads 3 --collector mark-sweep")["checksum"], first["checksum"]);
  EXPECT_NE(run("--seed 2")["checksum"], first["checksum"]);
}

TEST_F(Descriptions, KeepAliveAndAllocateWhatTheySay) {
  if (kReferenceBits != 32) GTEST_SKIP() << "sizes are those with 32-bit references";
  write("big.toml",
        "live_size = '32M'\nsteps = 100\n[[objects]]\nsize = 1000\nlifetime = "
        "'40M'\n[[objects]]\nsize = 1000\n");
  const auto result = succeed("tessera run big.toml --json").json();
  EXPECT_NEAR(result["live_bytes"].get<double>(), 32_MiB, 1_MiB);
  EXPECT_NEAR(result["allocated_bytes"].get<double>(), 32_MiB + 64.0 * 100 * 200 * 1000, 8_MiB);
  succeed("tessera run '" TESSERA_SOURCE_DIR "/docs/examples/shop.toml' --shards 2");
}

TEST_F(Descriptions, NameTheKeyAndTheLineOfAMistake) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"live = '1M'\n[[objects]]\nsize = 16", "plan.toml:1: live: unknown key"},
      {"[[objects]]\nsize = 16\nlife = '1M'", "plan.toml:3: life: unknown key"},
      {"[[objects]]\nsize = [64, 32]", "plan.toml:2: size: \"32\" is not from 64 bytes"},
      {"[[objects]]\nshare = 1", "plan.toml:2: share: these objects have no size"},
      {"finalizer_share = 5\n[[objects]]\nsize = 16",
       "plan.toml:1: finalizer_share: \"5\" is not a number from 0 to 1"},
      {"live_size = '1M'\n[[objects]]\nsize = 16\nlifetime = '3M'",
       "plan.toml:1: live_size: the objects' lifetimes keep 3 MiB"},
      {"threads = 2", "needs [[objects]]"},
  };
  for (const auto& [text, cause] : cases) {
    write("plan.toml", text);
    expect_refusal("tessera run plan.toml", cause);
  }
}

}  // namespace
}  // namespace tessera::test
