#include <tessera/experiments/run/run.hpp>
#include <tessera/tests/support/command.hpp>
#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

using nlohmann::json;

TEST(Command, ListsWorkloadsAndCollectors) {
  const Outcome outcome = tessera("list");
  EXPECT_EQ(outcome.status, 0);
  for (const auto* kind : workloads::workload_kinds())
    EXPECT_THAT(outcome.out, HasSubstr(kind->name));
  for (const auto& kind : Catalogue<CollectorKind>::all())
    EXPECT_THAT(outcome.out, HasSubstr(kind.name));
}

TEST(Command, JsonAgreesWithTheEventLogAndTheManual) {
  const ScratchFolder folder;
  const Outcome outcome =
      tessera("run exchange --shards 1 --heap '3 MiB' --json --events " + folder.file("log"));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const json result = outcome.json();
  EXPECT_EQ(result["step_ms"]["count"], 2500);
  EXPECT_EQ(result["options"]["heap_bytes"], 3_MiB);
  EXPECT_EQ(result["options"]["threads"], 1);

  std::vector<json> pauses = read_events(folder.file("log"));
  std::erase_if(pauses, [](const json& event) { return event["event"] != "pause"; });
  EXPECT_EQ(result["live_bytes"], pauses.back()["live_bytes"]);
  for (const char* kind : {"young", "mixed"}) {
    EXPECT_EQ(result["collections"][kind],
              std::ranges::count_if(pauses, [&](const json& p) { return p["kind"] == kind; }));
  }
  const std::string manual = read_file(TESSERA_SOURCE_DIR "/docs/command.md");
  for (const auto& item : result.items()) EXPECT_THAT(manual, HasSubstr('`' + item.key() + '`'));
}

TEST(Command, WithoutJsonItEndsWithATable) {
  const Outcome outcome = tessera("run splay --shards 1 --no-promotion-in-place");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("seed 1, promotion_in_place false\n"));
  EXPECT_THAT(outcome.out, testing::ContainsRegex("pause p99.*\nsplay .* 20199108b1105020 ok\n"));
  EXPECT_EQ(outcome.err, "") << "progress is for terminals";
}

TEST(Command, BadUsageGetsOneLineAndStatusTwo) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "name a command"},
      {"walk", "walk"},
      {"run", "workload"},
      {"run forest", "choose from trees"},
      {"run trees --haep 1G", "--haep"},
      {"run trees --heap lots", "--heap: \"lots\""},
      {"run trees --heap 0", "more than zero"},
      {"run trees --heap 1M --region-size 1M", "too small"},
      {"run trees --heap 2T", "too large"},
      {"run trees --region-size 100K", "power of two"},
      {"run trees --threads 5 --shards 4", "more than the 4 shards"},
      {"run trees --threads 0", "--threads"},
      {"run trees -XX:+UseZGC", "no counterpart"},
      {"run trees -XX:MaxTenuringThreshold=16", "15 at most"},
      {"run trees -Xmx64m -Xmn64m", "does not fit"},
      {"run trees --verify=maybe", "--verify: \"maybe\" is neither on nor off"},
      {"run trees --young-size 8", "unit missing"},
      {"run trees --collector generational --young-sizing large", "choose from pause-goal"},
      {"run trees --collector none --pretouch", "needs --heap"},
      {"stress --duration 5", "--duration"},
      {"run trees --events --json", "value is missing"},
      {"run trees --region_size 100K", "power of two"},
      {"run trees --seed -1", "--seed"},
      {"run trees --pause-goal 10", "with a unit"},
      {"run all --collector 'z\ngc'", "choose from regional"},
      {"run trees --events /no/such/folder/log", "event log"},
  };
  for (const auto& [arguments, cause] : cases) {
    const Outcome outcome = tessera(arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
    EXPECT_EQ(outcome.out, "");
  }
}

TEST(Command, AHeapOfTwentyGibNeedsWideReferences) {
  const Outcome outcome = tessera("run splay --shards 1 --heap 20G");
  EXPECT_EQ(outcome.status, kReferenceBits == 32 ? 2 : 0);
  EXPECT_EQ(outcome.err.find("tessera64") != std::string::npos, kReferenceBits == 32);
}

TEST(Command, OutOfMemoryIsStatusThree) {
  const Outcome outcome = tessera("run cache --shards 4 --heap 4M --json");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("cache: out of memory"));
}

TEST(Command, FlagsOverrideTheEnvironment) {
  const json options = tessera("run splay --shards 1 --heap 20M --json",
                               "TESSERA_OPTIONS='--heap 30M --gc-workers 3'")
                           .json()["options"];
  EXPECT_EQ(options["heap_bytes"], 20_MiB);
  EXPECT_EQ(options["gc_workers"], 3);
}

#if !TESSERA_SANITIZED  // the other tests run the same workloads there
TEST(Command, RunAllGivesEachWorkloadItsOwnResultAndLog) {
  const ScratchFolder folder;
  const Outcome outcome = tessera("run all --shards 1 --json --events " + folder.file("gc.jsonl"));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const json runs = outcome.json()["runs"];
  EXPECT_EQ(runs.size(), workloads::workload_kinds().size());
  for (const json& run : runs) {
    EXPECT_GT(
        read_events(folder.file("gc." + run["workload"].get<std::string>() + ".jsonl")).size(), 1U);
  }
}

#endif

TEST(Command, TakesHotSpotsSpellingsAndReportsTheLifeCycle) {
  const Outcome outcome =
      tessera("run refs --shards 1 --json -Xmx24m -Xmn4m -verbose:gc -XX:MaxGCPauseMillis=50");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const json result = outcome.json();
  EXPECT_EQ(result["options"]["young_size_bytes"], 4_MiB);
  EXPECT_EQ(result["options"]["pause_goal_ms"], 50);
  EXPECT_GT(result["finalizers"]["queued"], 0);
  EXPECT_EQ(result["finalizers"]["run"], result["finalizers"]["queued"]);
  EXPECT_EQ(result["classes"], json({{"loaded", 0}, {"unloaded", 0}}));
  EXPECT_THAT(outcome.err, testing::ContainsRegex(R"(\[gc\] pause 1: young \(allocation\))"));
}

TEST(Distribution, UsesTheNearestRank) {
  std::vector<Duration> samples;
  for (int ms = 200; ms >= 1; --ms) samples.emplace_back(std::chrono::milliseconds{ms});
  const auto distribution = experiments::Distribution::of(samples);
  EXPECT_DOUBLE_EQ(distribution.p50, 100);
  EXPECT_DOUBLE_EQ(distribution.p99, 198);
  EXPECT_DOUBLE_EQ(distribution.p999, 200);
  EXPECT_DOUBLE_EQ(distribution.total, 20100);
}

}  // namespace
}  // namespace tessera::test
