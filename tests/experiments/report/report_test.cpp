#include <tessera/experiments/report/exports/exports.hpp>
#include <tessera/runtime/options/cpu_limits.hpp>
#include <tessera/tests/experiments/report/reports.hpp>

namespace tessera::test {
namespace {

TEST_F(Reports, ShowWhatEvacuationsCostOutsideThePauses) {
  const nlohmann::json costs =
      succeed(
          "tessera run splay --shards 1 --collector concurrent --young-size 256K --events "
          "gc.jsonl --json")
          .json()["evacuations"];
  EXPECT_GT(costs["heals"], 0);
  EXPECT_GT(costs["healing_ms"], 0);
  succeed("tessera report gc.jsonl --out run.html --figures f");
  EXPECT_THAT(read("f/evacuations.csv"), HasSubstr("\nhealing,"));
  EXPECT_THAT(read("f/pauses.csv"), HasSubstr("\nflip,"));
  EXPECT_THAT(read("run.html"), HasSubstr(" ms of assists and "));
  EXPECT_THAT(succeed("tessera export gc.jsonl --format chrome").out, HasSubstr("healing_ms"));
}

TEST_F(Reports, OfARunHaveEveryFigureAsSvgAndCsv) {
  record();
  succeed("tessera report regional.jsonl --out run.html --figures f");
  EXPECT_THAT(
      figures_in("f"),
      testing::ContainsRegex(
          "cycles.svg freed.svg occupancy.svg pause-.*-phases.svg .*-workers.svg pauses.svg "
          "percentiles.svg rates.svg regions.svg step-1-parts.svg .*utilisation.svg"));
  EXPECT_THAT(read("f/pauses.csv"),
              testing::ContainsRegex("\nfull,[^\n]*\nnot measured,[^\n]*\n$"));
  EXPECT_THAT(read("f/percentiles.csv"), testing::Not(HasSubstr("\n,")));
  EXPECT_THAT(read("run.html"), testing::Not(HasSubstr("gnuplot_plot")));
  EXPECT_THAT(read("f/pauses.svg"), HasSubstr("width=\"3.33in\""));
  EXPECT_THAT(read("f/freed.csv"), testing::ContainsRegex("\nyoung,[0-9.]+,0,"));
  EXPECT_THAT(read("run.html"),
              testing::Not(testing::ContainsRegex("<img|<[a-z]+ [^<>]*(src|href)=[\"'][^#]")));
  EXPECT_THAT(read("run.html"), testing::Not(HasSubstr("cut off")));

  EXPECT_THAT(
      succeed("head -c -100 regional.jsonl > cut.jsonl; tessera report cut.jsonl --out cut.html")
          .err,
      HasSubstr("cut off"));
  EXPECT_THAT(read("cut.html"), HasSubstr("cut off"));
  succeed("head -1 regional.jsonl > bare.jsonl; tessera report bare.jsonl --out bare.html");
  expect_refusal("tessera report regional.jsonl --out ./regional.jsonl", "is what is being read");
  expect_refusal("PATH= '" TESSERA_COMMAND "' report regional.jsonl --out none.html",
                 "need gnuplot");
}

TEST_F(Reports, BeginWithTheWorkloadAndWhetherTheGoalWasMet) {
  const auto page = [&](const std::string& flags) {
    succeed(
        "tessera run tiny.toml --shards 4 --heap 2M --events gc.jsonl " + flags +
        R"( && sed -i -E '/"event":"pause"/s/"duration_ns":[0-9]+/"duration_ns":5000000/' gc.jsonl)"
        " && tessera report gc.jsonl --out run.html");
    return read("run.html");
  };
  EXPECT_THAT(
      page("--pause-goal 6ms"),
      testing::ContainsRegex(
          "<h1>tiny, with 1 thread and 4 shards</h1>\n<p[^>]*>The pause goal of 6 ms was met"));
  EXPECT_THAT(page("--pause-goal 4ms"),
              testing::ContainsRegex("4 ms was missed by [0-9]+ of [0-9]+ pauses? .100%"));
  EXPECT_THAT(page("--collector mark-sweep"), HasSubstr("no pause goal to meet"));
  EXPECT_THAT(succeed("tessera export gc.jsonl --format csv").out,
              HasSubstr(",figure_free_bytes,"));
}

TEST_F(Reports, DoNotBlameAShortPauseForALongWait) {
  using namespace std::chrono_literals;
  {
    Heap heap{{.size = 8_MiB, .events = file("gc.jsonl")}};
    const auto start = Clock::now() - 1s;
    heap.events().report(PauseRecord{.start = start + 100ms, .duration = 1ms});
    heap.events().report(RequestBatch{.start = Clock::now(),
                                      .duration = 1ns,
                                      .latencies = {{268ms, 1}},
                                      .slowest = {"server", start, 268ms, 7ms, 250ms}});
  }
  succeed("tessera report gc.jsonl --out run.html --figures f");
  EXPECT_THAT(read("run.html"), testing::AllOf(HasSubstr("on server: 250 ms waiting for monitors"),
                                               testing::Not(HasSubstr("went to the full pause"))));
  EXPECT_THAT(
      read("f/step-1-parts.csv"),
      testing::ContainsRegex(",250,waits for monitors.*,10,the rest.*,7,queueing.*,1,pauses"));
}

TEST_F(Reports, OfASweepShowFailedCellsAndKeepNamesAsText) {
  write("plan.toml",
        "workload = ['tiny.toml', \"<img>'`touch owned`&#x %s.toml\"]\nshards = 32\nheap = ['1M', "
        "'8M']\n"
        "region_size = '64K'\nruns = 2");
  write("<img>'`touch owned`&#x %s.toml", kTinyWorkload);
  succeed("tessera sweep plan.toml --out s && tessera report s --out sweep.html --figures f");
  EXPECT_THAT(figures_in("f"),
              testing::ContainsRegex(
                  "heat-pause-p99-tiny.toml.svg .*heat-throughput-tiny.toml.svg .*trade-off-tiny"));
  EXPECT_THAT(read("f/heat-throughput-tiny.toml.svg"), HasSubstr("OOM"));
  EXPECT_THAT(read("f/overhead-by-workload.svg"), HasSubstr("&lt;img>\u200b'`touch owned`&amp;"));
  EXPECT_THAT(read("sweep.html"), testing::Not(HasSubstr("<img")));
  EXPECT_EQ(sh("find . -name owned").out, "");

  succeed(
      "tessera sweep tiny.toml --heap 8M,16M --jobs --out unrun && tessera report unrun --out "
      "unrun.html");
  EXPECT_THAT(read("unrun.html"), HasSubstr("Only 0 of 10 runs"));
}

#if !TESSERA_SANITIZED  // the page does not depend on the build
TEST_F(Reports, OfScalingDrawTheBoundAsOne) {
  if (available_cores() < 2) GTEST_SKIP() << "there is nothing to scale over";
  succeed(
      "tessera scale tiny.toml --shards 32 --heap 10M --young-size 256K --duration 0 --cores 1,2 "
      "--runs 2 --out s && tessera "
      "report s --figures f");
  EXPECT_THAT(figures_in("f"),
              testing::ContainsRegex(
                  "mean-pause-by-cores.svg .*safepoint-p99-by-cores.svg throughput-by-cores.svg"));
  EXPECT_THAT(
      read("f/mean-pause-by-cores.csv"),
      testing::AllOf(HasSubstr("\"data fixed, bound\",128,"), HasSubstr("data growing,2,")));
}
#endif

TEST_F(Reports, HotSpotsToolsKnowEveryLineOfTheExport) {
  const std::string known{
      R"(\[[0-9]+\.[0-9]{3}s\]\[info\](\[gc\] Using (G1|Serial)|\[gc,init\] Heap Region Size: 1M|)"
      R"(\[gc,start\] GC\([0-9]+\) Pause .*|\[gc,heap\] GC\([0-9]+\) ((Eden|Survivor) regions: [0-9]+->[0-9]+\([0-9]+\)|(Old|Humongous) regions: [0-9]+->[0-9]+)|)"
      R"(\[gc\] GC\([0-9]+\) Pause (Remark|Cleanup|Young \((Normal|Concurrent Start|Mixed)\) \(G1 Evacuation Pause\)|)"
      R"(Young \(Allocation Failure\)|Full \(System.gc\(\)\)) [0-9]+[KM]->[0-9]+[KM]\([0-9]+[KM]\) [0-9]+\.[0-9]{3}ms|)"
      R"(\[gc,cpu\] GC\([0-9]+\) User=[0-9]+\.[0-9][0-9]s Sys=0.00s Real=[0-9]+\.[0-9][0-9]s|\[gc\] GC\([0-9]+\) Concurrent Mark Cycle( [0-9]+\.[0-9]{3}ms)?))"};
  const auto exported = [&](const std::string& collector, std::size_t region_size) {
    record(collector, region_size);
    std::string text = succeed("tessera export " + collector + ".jsonl --format hotspot").out;
    std::istringstream lines{text};
    for (std::string line; std::getline(lines, line);)
      EXPECT_THAT(line, testing::MatchesRegex(known));
    return text;
  };
  EXPECT_THAT(exported("regional", 1_MiB),
              testing::ContainsRegex(
                  "Using G1.*GC.1. Pause Young .Concurrent Start.*GC.2. Concurrent Mark Cycle\n.*"
                  "GC.2. Pause Remark.*GC.2. Pause Cleanup.*GC.2. Concurrent Mark Cycle "
                  "[0-9].*Pause Full"));
  EXPECT_THAT(exported("generational", 64_KiB),
              testing::AllOf(HasSubstr("Using Serial"), testing::Not(HasSubstr("regions"))));
}

/// What GCViewer makes of an export with regions of 1 MiB.
struct GcViewerSummary {
  explicit GcViewerSummary(const std::string& text) {
    std::istringstream lines{text};
    long eden_loss = 0;
    for (std::string line; std::getline(lines, line);) {
      const std::size_t arrow = line.find("->");
      if (arrow == std::string::npos) continue;
      const long loss =
          std::stol(line.substr(line.rfind(' ', arrow))) - std::stol(line.substr(arrow + 2));
      if (line.find("Eden") != std::string::npos) eden_loss = loss;
      if (line.find("Pause Young") != std::string::npos) promoted_mib.push_back(eden_loss - loss);
      if (line.ends_with("ms")) pauses_ms.push_back(std::stod(line.substr(line.rfind(' '))));
    }
  }

  std::vector<long> promoted_mib;
  std::vector<double> pauses_ms;
};

TEST_F(Reports, HotSpotsExportHasThePausesOfTheRunAndItsPromotedBytes) {
  const auto run =
      succeed("tessera run buffers --shards 2 --heap 48M --region-size 1M --events gc.jsonl --json")
          .json();
  const GcViewerSummary seen{succeed("tessera export gc.jsonl --format hotspot").out};
  ASSERT_EQ(seen.pauses_ms.size(), run["pause_ms"]["count"]);
  EXPECT_NEAR(std::ranges::max(seen.pauses_ms), run["pause_ms"]["max"].get<double>(), 0.001);

  std::size_t promoted = 0;
  for (const auto& event : read_events(file("gc.jsonl"))) {
    if (event["event"] == "mark") break;
    if (event["event"] == "pause" && event["kind"] != "full")
      promoted += event["promoted_bytes"].get<std::size_t>() +
                  event["promoted_in_place_bytes"].get<std::size_t>();
  }
  EXPECT_EQ(std::accumulate(seen.promoted_mib.begin(), seen.promoted_mib.end(), 0L),
            promoted / 1_MiB);
  EXPECT_THAT(seen.promoted_mib, testing::Each(testing::Ge(0)));
}

TEST_F(Reports, HotSpotsExportLeavesOutTheWarmUpButNotACycleThatOutlastsIt) {
  const auto at = [](int ms) { return Clock::time_point{std::chrono::milliseconds{ms}}; };
  const auto pause = [&](PauseKind kind, int start, int ms, bool starts_marking = false) {
    return PauseRecord{.kind = kind,
                       .start = at(start),
                       .duration = at(ms) - at(0),
                       .starts_marking = starts_marking};
  };
  experiments::Log log{.heading = {{"options", {{"collector", "regional"}}}},
                       .heap = {16_MiB, 1_MiB, 1},
                       .span = {at(0), at(900)}};
  log.history.marks = {{Mark::warmup_end, at(300)}, {Mark::measurement_end, at(600)}};
  log.history.pauses = {pause(PauseKind::young, 10, 9, true), pause(PauseKind::young, 200, 8, true),
                        pause(PauseKind::remark, 400, 2), pause(PauseKind::full, 700, 50)};
  log.history.cycles = {{.start = at(19), .duration = at(100) - at(19)},
                        {.start = at(208), .duration = at(500) - at(208)}};
  const std::string text = experiments::hotspot_log(log);
  EXPECT_THAT(GcViewerSummary{text}.pauses_ms, testing::ElementsAre(2));
  EXPECT_THAT(text, testing::ContainsRegex("1M\n[^\n]*GC.0. Concurrent Mark Cycle\n.*GC.0. Pause "
                                           "Remark.*GC.0. Concurrent Mark Cycle 292.000ms\n$"));
}

TEST_F(Reports, TheTraceNestsAndTheCsvHasEveryPauseAndStall) {
  record();
  const auto events = read_events(file("regional.jsonl"));
  const auto count = [&](const char* name) {
    return std::ranges::count_if(events, [&](const auto& event) { return event["event"] == name; });
  };

  std::map<int, std::vector<double>> open_ends;
  long outermost = 0;
  succeed("tessera export regional.jsonl --format chrome --out trace.json");
  const auto trace = nlohmann::json::parse(read("trace.json"));
  for (const auto& slice : trace["traceEvents"]) {
    if (slice["ph"] != "X") continue;
    std::vector<double>& ends = open_ends[slice["tid"]];
    const double end = slice["ts"].get<double>() + slice["dur"].get<double>();
    while (!ends.empty() && ends.back() <= slice["ts"]) ends.pop_back();
    EXPECT_LE(end, ends.empty() ? end : ends.back()) << slice;
    outermost += ends.empty() ? 1 : 0;
    ends.push_back(end);
  }
  EXPECT_EQ(outermost, count("pause") + count("stall") + count("mark_cycle"));

  succeed("tessera export regional.jsonl --format csv --out events.csv");
  EXPECT_EQ(std::stol(sh("grep -cE '^(pause|stall),' events.csv").out),
            count("pause") + count("stall"));
  EXPECT_THAT(read("events.csv"), HasSubstr(",\"'=<img src=x onerror=\"\"window"));
  expect_refusal("tessera export regional.jsonl --format xml", "hotspot, chrome, csv or latex");
}

}  // namespace
}  // namespace tessera::test
