// The workloads against the checksums of their Java twins. The suites named Exhaustive are left to
// `./dev test --all`.

#include <fmt/format.h>

#include <tessera/tests/support/command.hpp>
#include <tessera/tests/support/fixtures.hpp>
#include <tessera/workloads/workload.hpp>

namespace tessera::test {
namespace {

using nlohmann::json;

struct Case {
  std::string workload;
  unsigned shards = 0;
  unsigned seed = 1;
  std::string flags;
};

const json& checksums() {
  static const json known = json::parse(read_file(TESSERA_SOURCE_DIR "/workloads/checksums.json"));
  return known;
}

std::string key_of(const Case& c) {
  return fmt::format("{} shards={} seed={}", c.workload, c.shards, c.seed);
}

json run_and_check(const Case& c) {
  const Outcome outcome = tessera(
      fmt::format("run {} --shards {} --seed {} --json {}", c.workload, c.shards, c.seed, c.flags));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  const json result = outcome.json();
  if (workloads::find_workload(c.workload).has_java_twin) {
    EXPECT_EQ(result["checksum"], checksums().at(key_of(c)));
  }
  return result;
}

std::string case_name(const testing::TestParamInfo<Case>& info) {
  return as_name(key_of(info.param) + info.param.flags);
}

/// The suite's heap, widened as the references are.
std::size_t suite_heap(const workloads::WorkloadKind& kind, unsigned shards) {
  return kind.heap_at_64_shards / 64 * shards * (kReferenceBits == 32 ? 2 : 3) / 2;
}

std::vector<Case> sample() {
  std::vector<Case> cases;
  for (const auto* kind : workloads::workload_kinds()) {
    const std::string name{kind->name};
    if (!kind->has_java_twin) continue;
    if (TESSERA_SANITIZED) {
      if (kind != &workloads::kTrees)
        cases.push_back({name, 1, 1, " --gc-workers 3 --pause-goal 1s --verify"});
      continue;
    }
    cases.push_back(
        {name, 4, 2, " --threads 4 --gc-workers 4 --region-size 64K --pause-goal 1s --verify"});
    for (const std::string& flags : contenders(Tier::quick))
      cases.push_back({name, 4, 1, " --threads 3 --gc-workers 3 " + flags});
    cases.push_back({name, 1, 1, " --gc-workers 1 --region-size 8M --verify"});
    cases.push_back({name, 16, 1, " --threads 16 --pause-goal 1ms"});
  }
  // Tight heaps, so that marking and mixed pauses run beside several threads.
  for (const auto* kind :
       {&workloads::kExchange, &workloads::kSplay, &workloads::kGraph, &workloads::kRefs}) {
    if (TESSERA_SANITIZED && kind == &workloads::kGraph) continue;
    cases.push_back({std::string{kind->name}, 4, 1,
                     fmt::format(" --threads 4 --gc-workers 3 --pause-goal 100ms --heap {}",
                                 suite_heap(*kind, 4) * 5 / 8)});
  }
  return cases;
}

std::vector<Case> every_case() {
  std::vector<Case> cases;
  if (!is_wanted(Tier::exhaustive)) return cases;
  const auto add = [&](Case c, unsigned threads, unsigned workers) {
    if (!checksums().contains(key_of(c)) || threads > c.shards) return;
    for (const char* region : {"64K", "1M", "8M"}) {
      c.flags =
          fmt::format(" --threads {} --gc-workers {} --region-size {}", threads, workers, region);
      cases.push_back(c);
    }
  };
  for (const auto* kind : workloads::workload_kinds()) {
    const std::string name{kind->name};
    for (const auto& [shards, seed] : {std::pair{1U, 1U}, {4, 1}, {4, 2}, {16, 1}, {64, 1}}) {
      for (const unsigned threads : {1U, 2U, 16U}) {
        for (const unsigned workers : {1U, 4U}) add({name, shards, seed}, threads, workers);
      }
    }
    add({name, 256}, 256, 64);
    if (!kind->has_java_twin) continue;
    for (const Tier tier : {Tier::quick, Tier::exhaustive}) {
      for (const std::string& flags : contenders(tier)) {
        cases.push_back({name, 1, 1, " --gc-workers 1 --verify " + flags});
        cases.push_back({name, 4, 2, " --threads 4 --gc-workers 4 --region-size 64K " + flags});
        cases.push_back({name, 16, 1, " --threads 16 " + flags});
      }
    }
  }
  return cases;
}

class Checksum : public testing::TestWithParam<Case> {};

TEST_P(Checksum, IsTheJavaTwins) { run_and_check(GetParam()); }

INSTANTIATE_TEST_SUITE_P(Sample, Checksum, testing::ValuesIn(sample()), case_name);
INSTANTIATE_TEST_SUITE_P(Exhaustive, Checksum, testing::ValuesIn(every_case()), case_name);

TEST(SelfChecking, WorkloadsWithNoTwinAgreeWithThemselves) {
  constexpr auto kShards = static_cast<unsigned>(scaled(4, 2));
  for (const char* workload : {"plugins", "softcache"}) {
    const json first = run_and_check(
        {workload, kShards, 1,
         fmt::format("--heap {}M --pause-goal 1s --verify={:d}", 4 * kShards, !TESSERA_SANITIZED)});
    EXPECT_GT(first["collections"]["mark_cycles"], 0);
    if (TESSERA_SANITIZED) continue;
    for (const std::string& flags : contenders(Tier::quick)) {
      EXPECT_EQ(
          run_and_check({workload, kShards, 1, "--threads 4 --gc-workers 4 " + flags})["checksum"],
          first["checksum"]);
    }
  }
}

TEST(SelfChecking, SchemeGivesOneChecksumOnEveryCollector) {
  if (TESSERA_SANITIZED) {
    run_and_check({"scheme", 1, 1, "--duration 200ms --gc-workers 3"});
    return;
  }
  const json first = run_and_check({"scheme", 2, 1, "--threads 1 --heap 1G --initial-heap 1M"});
  for (const std::string& flags : contenders(Tier::quick))
    EXPECT_EQ(run_and_check({"scheme", 2, 1, "--gc-workers 4 " + flags})["checksum"],
              first["checksum"]);
}

TEST(ExhaustiveHeaps, EachWorkloadRunsInAHeapThatGrowsWithNoFullCollection) {
  for (const auto* kind : workloads::workload_kinds()) {
    const json result =
        run_and_check({std::string{kind->name}, 16, 1, "--heap 4G --initial-heap 1M"});
    EXPECT_EQ(result["collections"]["full"], 0) << kind->name;
  }
}

TEST(ExhaustiveHeaps, TheSuitesSizesNeedNoFullCollection) {
  for (const auto* kind : workloads::workload_kinds()) {
    const json result =
        run_and_check({std::string{kind->name}, 64, 1,
                       fmt::format("--threads 2 --heap {}", suite_heap(*kind, 64))});
    EXPECT_EQ(result["collections"]["full"], 0) << kind->name;
  }
}

TEST(ExhaustiveHeaps, HalfThoseSizesAreEnoughAndMixedPausesDoTheWork) {
  for (const auto* kind : workloads::workload_kinds()) {
    const ScratchFolder folder;
    run_and_check({std::string{kind->name}, 64, 1,
                   fmt::format("--threads 2 --heap {} --events {}", suite_heap(*kind, 64) / 2,
                               folder.file("log"))});
    if (kind != &workloads::kCache) continue;
    const std::vector<json> events = read_events(folder.file("log"));
    EXPECT_TRUE(
        std::ranges::any_of(events, [](const json& e) { return e["event"] == "mark_cycle"; }));
    EXPECT_TRUE(std::ranges::any_of(events, [](const json& e) {
      return e.value("kind", "") == "mixed" && e["old_copied_bytes"] > 0 &&
             e["old_regions_freed"] > 0;
    }));
  }
}

}  // namespace
}  // namespace tessera::test
