#include <tessera/experiments/lab/results/results.hpp>
#include <tessera/tests/experiments/lab/workbench.hpp>

namespace tessera::test {
namespace {

using namespace experiments;
using Sweeps = Workbench;

TEST_F(Sweeps, RunEachCellInEveryRoundAndKeepTheFailuresVisible) {
  const Outcome outcome = succeed(
      "tessera sweep tiny.toml --shards 32 --heap 1M,8M --region-size 64K,256K --runs 2 --out s");
  EXPECT_THAT(outcome.out, testing::AllOf(HasSubstr("2 out of memory"), HasSubstr("2 refused"),
                                          HasSubstr(" ± ")));
  EXPECT_EQ(results_in("s").size(), 8U);
  EXPECT_EQ(succeed("tessera export s --format csv").out, read("s/runs.csv"));
  EXPECT_EQ(std::ranges::count(read("s/cells.csv"), '\n'), 5);

  const Results results{SweepFolder{file("s")}};
  for (const CellResults& cell : results.cells) {
    ASSERT_EQ(cell.jobs.size(), 2U);
    EXPECT_TRUE(cell.jobs[0] < 4 && cell.jobs[1] >= 4);
    if (cell.cell.planned.at("heap") == "1M") continue;
    EXPECT_EQ(cell.trials[0].result["options"]["region_size_bytes"],
              magnitude(cell.cell.planned.at("region-size")).value());
    EXPECT_GE(cell.mean("overhead_wall"), 1);
  }
}

TEST_F(Sweeps, ShuffleEachRoundAndGiveAllCollectorsOneHeap) {
  succeed(
      "tessera sweep cache --collector regional,semispace,mark-sweep --region-size 256K,4M --runs "
      "3 --jobs --out s");
  const Schedule schedule = SweepFolder{file("s")}.schedule();
  const std::span jobs{schedule.jobs};
  EXPECT_FALSE(std::ranges::equal(jobs.first(6), jobs.last(6)) &&
               std::ranges::is_sorted(jobs.first(6)));
  for (const Cell& cell : schedule.cells)
    EXPECT_EQ(cell.settings.at("heap"), kReferenceBits == 32 ? "1664M" : "2496M");
}

TEST_F(Sweeps, TakeHeapsAsMultiplesOfTheSmallest) {
  const std::string program = fmt::format(" --runs 1 -- '{}'", TESSERA_AWKWARD_PROGRAM);
  const std::size_t least = succeed("tessera minheap --json" + program).json()["min_heap_bytes"];
  succeed("tessera sweep --heap 2x,4x --collector regional,mark-compact --out s" + program);
  std::multiset<std::size_t> heaps;
  for (const auto& [name, run] : results_in("s"))
    heaps.insert(run["result"]["options"]["heap_bytes"].get<std::size_t>());
  EXPECT_EQ(least, 8_MiB) << "the program has regions of 1 MiB";
  EXPECT_THAT(heaps, testing::ElementsAre(16_MiB, 16_MiB, 32_MiB, 32_MiB));
}

TEST_F(Sweeps, MinHeapDoublesAHeapThatIsTooSmallAndEndsNearTheLiveData) {
  write("still.toml",
        "live_size = '64M'\nsteps = 1\nobjects_per_step = 1\n[[objects]]\nsize = '4K'\nlifetime = "
        "'60M'");
  const double live = succeed("tessera run still.toml --shards 2 --json").json()["live_bytes"];
  const auto least =
      succeed("tessera minheap still.toml --shards 2 --heap 1M --runs 1 --json").json();
  EXPECT_THAT(least["min_heap_bytes"].get<double>(),
              testing::AllOf(testing::Gt(live), testing::Lt(1.5 * live)));
}

// The third run kills the sweep, and would then live on for ever, as would its child.
TEST_F(Sweeps, ResumeAfterSigkillWithNothingLostRepeatedOrLeftRunning) {
  write("program",
        fmt::format("echo $1 >> started\nif [ $(wc -l < started) = 3 ]; then\n"
                    "exec 9> lock; flock 9; sleep 1000 & kill -9 $PPID; wait\nfi\nexec '{}'",
                    TESSERA_AWKWARD_PROGRAM));
  const std::string sweep = "tessera sweep --seed 1,2,3,4,5 --runs 1 --out s -- sh program {seed}";
  EXPECT_NE(sh(sweep).status, 0);
  EXPECT_EQ(sh("flock --wait 120 lock true").status, 0) << "the run outlived its sweep";
  const auto before = results_in("s");
  EXPECT_EQ(before.size(), 2U);

  EXPECT_THAT(succeed(sweep).err, HasSubstr("2 of 5 runs are done"));
  const auto after = results_in("s");
  EXPECT_EQ(after.size(), 5U);
  EXPECT_THAT(after, testing::IsSupersetOf(before));
  succeed(sweep);
  EXPECT_EQ(sh("wc -l < started; sort -u started | wc -l").out, "6\n5\n");
}

TEST_F(Sweeps, NeverOverwriteWhatIsNotTheirs) {
  expect_refusal("tessera sweep --out s -- ./mistyped", "cannot start");  // which leaves it free
  succeed("tessera sweep tiny.toml --shards 1 --heap 4M --runs 1 --out s");
  const std::string before = sh("find s -type f | sort | xargs cat").out;
  succeed("tessera sweep tiny.toml --runs 1 --heap '4 MiB' --shards 1 --out s");
  expect_refusal("tessera sweep tiny.toml --shards 1 --heap 8M --runs 1 --out s",
                 "another plan (this one lacks heap 4M");
  expect_refusal("flock s/sweep.lock tessera sweep tiny.toml --shards 1 --heap 4M --runs 1 --out s",
                 "still running");
  expect_refusal(
      "sed -i 's/steps = 30/steps = 31/' tiny.toml; tessera sweep tiny.toml --shards 1 --heap 4M "
      "--runs 1 --out s",
      "another plan");
  expect_refusal("tessera sweep tiny.toml --out .", "other files");
  EXPECT_EQ(sh("find s -type f | sort | xargs cat").out, before);
}

TEST_F(Sweeps, StopARunAtItsTimeLimit) {
  const Outcome outcome =
      sh("tessera sweep tiny.toml --shards 1 --duration 1h --time-limit 100ms --runs 1 --out s");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("1 timed out"));
}

TEST_F(Sweeps, GoThroughGnuParallelAndSlurmWithUsersTextUntouched) {
  const std::string name = "=a'$(touch owned)`touch owned`; {} \"<b>.toml";
  write(name, kTinyWorkload);
  write("plan.toml", "workload = '''" + name + "'''\nshards = 1\nseed = [1, 2]\nruns = 2\n");
  succeed(
      "tessera sweep plan.toml --jobs --out 'it is'\\''s' && tessera sweep plan.toml --jobs --out "
      "s && rm ./=*");
  EXPECT_EQ(read("s/jobs.txt"), read("it is's/jobs.txt"));

  succeed("HOME=$PWD parallel --jobs 2 < s/jobs.txt > returned.jsonl");
  EXPECT_THAT(succeed("tessera merge s returned.jsonl").out, HasSubstr("Added 4 results"));
  EXPECT_THAT(succeed("tessera merge s returned.jsonl").out,
              HasSubstr("Added 0 results, and left out 4"));
  EXPECT_THAT(read("s/runs.csv"),
              HasSubstr(",\"'=a'$(touch owned)`touch owned`; {} \"\"<b>.toml\","));

  EXPECT_THAT(read("s/slurm.sh"), HasSubstr("#SBATCH --array=1-4\n"));
  EXPECT_THAT(succeed("for task in 1 3 4; do SLURM_ARRAY_TASK_ID=$task sh it*/slurm.sh; done; "
                      "tessera merge it*")
                  .out,
              HasSubstr("Still to run: 1 job."));
  EXPECT_EQ(sh("find . -name owned").out, "");
}

TEST_F(Sweeps, KeepHardwareApartAndRefuseStrangers) {
  succeed(
      "tessera sweep tiny.toml --shards 1 --runs 2 --jobs --out s && sh s/jobs.txt > here.jsonl");
  succeed(
      R"(sed 's/"cpu":"[^"]*"/"cpu":"Abacus"/; s/"throughput":[^,]*/"throughput":7/' here.jsonl > there.jsonl)");
  EXPECT_THAT(succeed("tessera merge s here.jsonl there.jsonl").out, HasSubstr("On Abacus"));
  const Results results{SweepFolder{file("s")}};
  ASSERT_EQ(results.cells.size(), 2U);
  for (const CellResults& cell : results.cells) {
    EXPECT_EQ(cell.trials.size(), 2U);
    EXPECT_EQ(cell.mean("throughput") == 7, cell.hardware.starts_with("Abacus"));
  }

  succeed("tessera sweep tiny.toml --shards 2 --runs 2 --jobs --out other");
  expect_refusal("tessera merge other here.jsonl",
                 "here.jsonl:1: left out: this is a result of another sweep");
  expect_refusal("head -c -20 here.jsonl > torn.jsonl; tessera merge s torn.jsonl",
                 "torn.jsonl:2: left out");
}

TEST_F(Sweeps, RunBothOfTwoWorkloadsWithOneFileName) {
  succeed("mkdir x y; cp tiny.toml x/w.toml; sed 's/steps = 30/steps = 7/' tiny.toml > y/w.toml");
  succeed("tessera sweep x/w.toml,y/w.toml,tiny.toml --shards 1 --runs 1 --out s");
  std::map<std::string, int> steps;
  for (const auto& [name, run] : results_in("s"))
    steps[run["settings"]["workload"]] = run["result"]["step_ms"]["count"];
  EXPECT_EQ(steps, (decltype(steps){{"x/w.toml", 30}, {"y/w.toml", 7}, {"tiny.toml", 30}}));
}

/// The number of good runs in each cell of each table.
std::vector<std::size_t> good_runs_in(const std::string& sweep) {
  std::vector<std::size_t> counts;
  for (const CellResults& cell : Results{SweepFolder{sweep}}.cells)
    counts.push_back(cell.count(Status::ok));
  return counts;
}

TEST_F(Sweeps, KeepTheRunsOfAnotherTesseraApart) {
  const std::string sweep = " sweep tiny.toml --shards 1 --runs 2 --out ";
  succeed("cp '" TESSERA_COMMAND "' same; cp same other; echo >> other");
  succeed("tessera" + sweep + "s && rm s/results/00001-* && ./same" + sweep + "s");
  EXPECT_THAT(good_runs_in(file("s")), testing::ElementsAre(2));
  EXPECT_THAT(succeed("rm s/results/00001-* && ./other" + sweep + "s").out,
              HasSubstr("different binaries"));
  EXPECT_THAT(good_runs_in(file("s")), testing::ElementsAre(1, 1));
  succeed("tessera report s --out s.html");
  EXPECT_THAT(read("s.html"), HasSubstr("different binaries"));

  succeed("tessera" + sweep + "m --jobs --tessera ./same");
  succeed("sed 2s/same/other/ m/jobs.txt | sh > returned && tessera merge m returned");
  EXPECT_THAT(good_runs_in(file("m")), testing::ElementsAre(1, 1));
}

TEST_F(Sweeps, KeepTheRunsOfAnotherProgramApartEvenUnderAScript) {
  const std::string awkward = "ln -sf '" TESSERA_AWKWARD_PROGRAM "' server && ";
  const std::string script =
      "tessera sweep --runs 3 --out s -- sh -c './server run tiny.toml --shards 1'";
  succeed(awkward + script + " && rm s/results/0000[12]-*");
  succeed("ln -sf '" TESSERA_COMMAND "' server && " + script);
  EXPECT_THAT(good_runs_in(file("s")), testing::UnorderedElementsAre(1, 2));
  EXPECT_EQ(sh("rm server s/results/00002-*; " + script).status, 1);
  EXPECT_THAT(good_runs_in(file("s")), testing::ElementsAre(1, 1))
      << "a run with no log has no table";

  write("wrapper", "#!/bin/sh\n./server");
  const std::string direct = "tessera sweep --runs 2 --out t -- ./wrapper";
  succeed(awkward + "chmod +x wrapper && " + direct);
  succeed("rm t/results/00001-*; echo ' warms-up' >> wrapper; " + direct);
  EXPECT_THAT(good_runs_in(file("t")), testing::ElementsAre(1, 1));
}

TEST_F(Sweeps, WhoseResultsNameNoBinariesGoOnInATableOfTheirOwn) {
  const std::string sweep = "tessera sweep tiny.toml --shards 1 --runs 3 --out s";
  succeed(sweep + R"( && sed -i 's/"binaries":{[^}]*},//' s/results/* && )" + sweep);
  EXPECT_THAT(good_runs_in(file("s")), testing::ElementsAre(3));
  EXPECT_THAT(succeed("rm s/results/00002-*; " + sweep).out, HasSubstr("binaries unrecorded"));
  EXPECT_THAT(good_runs_in(file("s")), testing::ElementsAre(2, 1));
}

// This JDK only notes its flags, and has a generational Shenandoah if its version is 25.
TEST_F(Sweeps, GiveHotSpotAFixedThresholdAndTheGenerationalShenandoahIfItHasOne) {
  succeed("mkdir bin; ln -s /bin/true bin/javac");
  write("bin/java", R"(#!/bin/sh
echo "version $VERSION" >&2
case "$VERSION $*" in 17*generational*) exit 1;; *-version) exit 0;; esac
echo "$*" > "$JAVA_HOME/flags"; exit 3)");
  const auto flags_of = [&](int version, const std::string& options) {
    sh(
        fmt::format("chmod +x bin/java; rm -rf s flags; VERSION={} JAVA_HOME=$PWD tessera sweep "
                    "refs --runs 1 --out s {}",
                    version, options));
    return read("flags");
  };
  EXPECT_THAT(flags_of(25, "--collector hotspot-shenandoah"),
              HasSubstr("-XX:ShenandoahGCMode=generational"));
  const auto newer = results_in("s").begin()->second["binaries"];
  EXPECT_THAT(
      flags_of(17, "--collector hotspot-shenandoah"),
      testing::AllOf(HasSubstr("UseShenandoahGC"), testing::Not(HasSubstr("generational"))));
  EXPECT_NE(results_in("s").begin()->second["binaries"], newer);
  EXPECT_THAT(flags_of(17, "--collector hotspot-g1 --marking-threshold 30"),
              HasSubstr("-XX:InitiatingHeapOccupancyPercent=30 -XX:-G1UseAdaptiveIHOP"));
  EXPECT_THAT(flags_of(17, "--collector hotspot-g1"), testing::Not(HasSubstr("IHOP")));
}

TEST_F(Sweeps, GiveALowerBoundOnTheOverhead) {
  succeed("tessera sweep trees --collector regional,semispace --runs 1 --jobs --out s");
  const SweepFolder folder{file("s")};
  for (const std::size_t job : {0U, 1U}) {
    const double wall = folder.schedule().jobs[job] == 0 ? 10 : 12;
    const double paused = folder.schedule().jobs[job] == 0 ? 1 : 4;
    folder.add({folder.schedule().id,
                job,
                {},
                machine_json(Machine::describe()),
                {.result = {{"wall_s", wall},
                            {"throughput", 100 / wall},
                            {"pause_ms", {{"total", 1e3 * paused}}}}}});
  }
  const Results results{folder};
  EXPECT_DOUBLE_EQ(results.cells[0].mean("overhead_wall"), 10.0 / 8);
  EXPECT_DOUBLE_EQ(results.cells[1].mean("overhead_wall"), 12.0 / 8);
}

TEST_F(Sweeps, ScaleOverTheCoresAndLabelTheBound) {
  const std::string scale = "tessera scale tiny.toml --shards 16 --cores 1 --runs 1 --duration 0 ";
  EXPECT_THAT(succeed(scale + "--heap 5M --young-size 128K --out s").out,
              testing::ContainsRegex("128 .bound. +at most [0-9]+ +at least"));
  EXPECT_EQ(results_in("s").begin()->second["result"]["machine"]["cores"], 1);
  EXPECT_THAT(succeed(scale + "--heap 24M --collector mark-compact --out few").out,
              testing::AllOf(HasSubstr("no bound"), testing::Not(HasSubstr("(bound)"))));
  succeed(
      "tessera scale tiny.toml --shards 1024 --cores 1024 --runs 1 --out big | grep -q refused");
}

TEST_F(Sweeps, AreExtendedByRunsAndValuesAndKeepWhatTheyHave) {
  const std::string sweep =
      "tessera sweep tiny.toml --shards 1 --out s --baseline collector=regional ";
  succeed(sweep + "--collector regional --runs 2");
  const auto before = results_in("s");
  const std::string wider = sweep + "--collector semispace,regional ";
  EXPECT_THAT(succeed(wider + "--runs 2").out, HasSubstr("semispace †"));
  EXPECT_THAT(succeed(wider + "--runs 7").out, testing::Not(HasSubstr("†")));
  const auto after = results_in("s");
  EXPECT_THAT(after, testing::IsSupersetOf(before));
  EXPECT_THAT(good_runs_in(file("s")), testing::ElementsAre(7, 7));
  for (const auto& [name, run] : after)
    EXPECT_EQ(run["settings"]["heap"], before.begin()->second["settings"]["heap"]);
  expect_refusal(wider + "--runs 6", "it has 7 runs");
  expect_refusal(wider + "--runs 7 --seed 1", "it has no seed");
  EXPECT_EQ(results_in("s"), after);
}

TEST_F(Sweeps, ThatAreExtendedKeepTheSmallestHeapThatTheyFound) {
  write("program", fmt::format("echo >> started; exec '{}'", TESSERA_AWKWARD_PROGRAM));
  succeed("tessera sweep --heap 2x --runs 1 --out s -- sh program; rm started");
  succeed("tessera sweep --heap 2x,3x --runs 1 --out s -- sh program");
  EXPECT_EQ(read("started"), "\n");
  EXPECT_EQ(SweepFolder{file("s")}.schedule().cells.at(1).settings.at("heap"), "24M");
}

TEST_F(Sweeps, RunEachConfigurationWithItsOwnBuildAndFlagsInOneTable) {
  write("liar", "#!/bin/sh\n'" TESSERA_COMMAND R"(' "$@" | sed "s/\"checksum\": \"/&$LIE/")");
  write("plan.toml", R"(workload = "tiny.toml"
shards = 1
runs = 2
[config.usual]
[config.other]
tessera = "liar"
flags = "--collector mark-sweep"
[config.wrong]
tessera = "liar"
environment = "LIE=0"
)");
  succeed("chmod +x liar; mkdir sub");
  const std::string sweep = "cd sub; tessera sweep ../plan.toml --out ../s --config usual,other";
  EXPECT_THAT(succeed(sweep).out, testing::AllOf(HasSubstr("Ratios to usual"),
                                                 testing::Not(HasSubstr("different binaries"))));
  const Results results{SweepFolder{file("s")}};
  EXPECT_EQ(results.cells.at(1).trials.at(0).result["options"]["collector"], "mark-sweep");
  EXPECT_GT(results.cells.at(1).mean("figure_free_bytes"), 0);
  for (const char* table : {"s/runs.csv", "s/cells.csv"})
    EXPECT_THAT(read(table),
                testing::AllOf(HasSubstr(",figure_free_bytes,"), HasSubstr(source_commit())));

  const Outcome wrong = sh(sweep + ",wrong");
  EXPECT_EQ(wrong.status, 1);
  EXPECT_THAT(wrong.out, testing::ContainsRegex("WRONG: .* checksums differ"));
}

TEST_F(Sweeps, CompareProgramsOnNamedWorkloadsAndHoldThemToOneOutput) {
  write("program",
        fmt::format("echo $1 $NOISE; echo $1 >> started; exec '{}'", TESSERA_AWKWARD_PROGRAM));
  write("plan.toml", R"(program = ["sh", "program"]
runs = 1
check_output = true
[workload.small]
arguments = [1]
[workload.large]
arguments = [9]
[config.usual]
[config.other]
program = ["sh", "-e", "program"]
[config.noisy]
environment = "NOISE=!"
)");
  EXPECT_THAT(succeed("tessera sweep plan.toml --config usual,other --out s").out,
              HasSubstr("geometric mean"));
  EXPECT_EQ(sh("sort started").out, "1\n1\n9\n9\n");
  const Outcome wrong = sh("tessera sweep plan.toml --workload large --out t");
  EXPECT_EQ(wrong.status, 1);
  EXPECT_THAT(wrong.out, HasSubstr("outputs differ"));
}

#ifdef TESSERA_HAS_BOEHM
TEST_F(Sweeps, MeasureBoehmsCollectorAsAnyProgram) {
  succeed("tessera sweep --runs 1 --out s -- scheme-boehm '" TESSERA_SOURCE_DIR
          "/workloads/scheme/programs/rewrite.scm' 2000 500");
  const Json result = Results{SweepFolder{file("s")}}.cells.at(0).trials.at(0).result;
  EXPECT_EQ(result["options"]["collector"], "boehm");
  EXPECT_GT(result["pause_ms"]["count"], 0);
  succeed("tessera report s/logs/00000/*.jsonl --out boehm.html");
}
#endif

#if !TESSERA_SANITIZED  // the JVM does not depend on the build
TEST_F(Sweeps, HaveHotSpotsCollectorsAsColumns) {
  succeed(
      "tessera sweep refs --shards 1 --heap 16M --region-size 256K,1M --collector "
      "regional,hotspot-g1 --runs 1 --out s");
  const Results results{SweepFolder{file("s")}};
  ASSERT_EQ(results.cells.size(), 4U);
  EXPECT_EQ(results.cells[2].failures(), "1 refused");
  const Json& twin = results.cells[3].trials.at(0).result;
  EXPECT_EQ(twin["checksum"], results.cells[1].trials.at(0).result["checksum"]);
  EXPECT_THAT(twin["java_command"].get<std::vector<std::string>>(),
              testing::IsSupersetOf({"-Xmx16777216", "-XX:G1HeapRegionSize=1048576"}));
  EXPECT_GT(twin["pause_ms"]["count"], 0);
  expect_refusal("JAVA_HOME=/nowhere tessera sweep refs --collector hotspot-g1 --out t",
                 "need a JDK");
}

TEST_F(Sweeps, GiveTheJavaTwinsARateAndAWindow) {
  succeed(
      "tessera sweep refs --shards 2 --threads 2 --collector hotspot-serial --warmup 100ms "
      "--duration 200ms --rate 100,100000000 --runs 1 --out s");
  const Results results{SweepFolder{file("s")}};
  const Json& slow = results.cells.at(0).trials.at(0).result;
  const Json& flooded = results.cells.at(1).trials.at(0).result;
  EXPECT_THAT(slow["step_ms"]["count"].get<int>() + slow["unserved_steps"].get<int>(),
              testing::AllOf(testing::Ge(20), testing::Le(30)));
  EXPECT_GT(flooded["unserved_steps"], 20'000'000);
}
#endif

}  // namespace
}  // namespace tessera::test
