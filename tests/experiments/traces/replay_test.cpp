#include <tessera/experiments/traces/format/bytes.hpp>
#include <tessera/experiments/traces/format/instruction.hpp>
#include <tessera/runtime/collectors/registry.hpp>
#include <tessera/tests/experiments/lab/workbench.hpp>
#include <tessera/tests/experiments/traces/random_journal.hpp>

namespace tessera::test {
namespace {

class Replays : public Workbench {
 protected:
  using Code = std::vector<std::uint64_t>;
  static constexpr std::uint64_t op(traces::Instruction instruction) {
    return static_cast<std::uint64_t>(instruction);
  }

  traces::Contents make_trace(std::size_t actions, std::uint64_t seed = 1) {
    return compile_random({seed, 4, actions}, file("a.trace"));
  }

  /// One step for each thread, with sound framing.
  void write_code(const std::vector<Code>& threads) {
    traces::TraceWriter writer{file("a.trace")};
    traces::Contents contents{
        .types = {{"Node", traces::Form::record, 1}}, .registers = 2, .steps = 1};
    for (const Code& code : threads) {
      std::string bytes(1, '\0');
      for (const std::uint64_t number : code) traces::put_numbers(bytes, number);
      contents.threads.push_back({writer.add_frame(bytes + '\0')});
    }
    writer.finish(contents);
  }
};

TEST_F(Replays, GiveTheChecksumOfTheCompilersGraphUnderEveryCollector) {
  std::uint64_t seed = 0;
  for (const CollectorKind& collector : Catalogue<CollectorKind>::all()) {
    SCOPED_TRACE(fmt::format("seed {}", ++seed));
    const traces::Contents contents = make_trace(scaled(600'000, 200'000), seed);
    const auto result =
        succeed(fmt::format("tessera run a.trace --shards 2 --json --collector {} {}",
                            collector.name,
                            collector.name == "none" ? "--heap 256M"
                                                     : "--heap 10M --region-size 64K --verify"))
            .json();
    EXPECT_EQ(result["checksum"], fmt::format("{:016x}", 2 * contents.checksum));
    EXPECT_EQ(result["options"]["threads"], 8);
    EXPECT_EQ(result["step_ms"]["count"], 2 * contents.steps);
    EXPECT_EQ(result["pause_ms"]["count"] == 0, collector.name == "none");
  }
}

TEST_F(Replays, KeepToARateAndStartAgainForADuration) {
  const traces::Contents contents = make_trace(10'000);
  const auto paced = succeed("tessera run a.trace --rate 100 --json").json();
  EXPECT_EQ(paced["checksum"], fmt::format("{:016x}", contents.checksum));
  EXPECT_GE(paced["wall_s"], (contents.steps - 4) / 100.0 - 0.01) << "the last round's place";

  // Under no collector, only a trace that starts again and again can use up the heap.
  EXPECT_EQ(sh("tessera run a.trace --duration 800s --collector none --heap 32M").status, 3);
  succeed("tessera run a.trace --duration 100ms --shards 3 && tessera run a.trace --warmup 50ms");
}

TEST_F(Replays, AreWorkloadsForTheLaboratory) {
  make_trace(10'000);
  succeed("mkdir plans && mv a.trace plans/recording");
  write("plans/plan.toml", "workload = 'recording'\nregion_size = ['64K', '256K']\nruns = 1\n");
  succeed(
      "tessera sweep plans/plan.toml --out sweep && tessera scale plans/recording --runs 1 --out "
      "cores");
  for (const char* sweep : {"sweep", "cores"}) {
    EXPECT_GE(results_in(sweep).size(), sweep == std::string{"sweep"} ? 2 : 1);
    for (const auto& [name, result] : results_in(sweep)) {
      EXPECT_EQ(result["status"], "ok") << name;
      EXPECT_TRUE(result["binaries"].contains("trace"));
    }
  }
  EXPECT_LT(succeed("tessera minheap plans/recording --runs 1 --json").json()["min_heap_bytes"],
            8_MiB);
  expect_refusal("tessera run plans/recording --threads 3", "the program's own 4 threads");
  expect_refusal("tessera run plans/recording --events plans/recording", "recording");
}

TEST_F(Replays, OfTheFirstVersionStillOpen) {
  const auto result = succeed("tessera run --json '" TESSERA_SOURCE_DIR
                              "/tests/experiments/traces/fixtures/version-1.trace'")
                          .json();
  EXPECT_EQ(result["checksum"], "832b255aac0a6b82");
}

TEST_F(Replays, SayWhatIsWrongWithAFile) {
  make_trace(10'000);
  const std::string whole = read("a.trace");
  const auto refused = [&](const std::string& text, const std::string& cause) {
    write("b.trace", text);
    expect_refusal("tessera run b.trace", cause);
  };
  for (const std::size_t size : {0UL, 5UL, 16UL, whole.size() / 2, whole.size() - 1})
    refused(whole.substr(0, size), "cut off");
  refused("tessera-trace 2" + whole.substr(15), "version 2, and a later Tessera");
  refused(std::string(100, 'x'), "not a trace");
  for (const std::size_t place : {100UL, whole.size() / 2, whole.size() - 60, whole.size() - 3}) {
    std::string damaged = whole;
    damaged[place] ^= 0x55;
    refused(damaged, "damaged");
  }
  expect_refusal("tessera run missing.trace", "No such file");
}

TEST(TraceContents, HaveOnlyCountsForNumbers) {
  auto table = nlohmann::json::parse(to_text(traces::Contents{.types = {{"Node"}}}));
  for (const nlohmann::json& number : {nlohmann::json(2e22), nlohmann::json(-1)}) {
    table["types"][0]["form"] = number;
    EXPECT_THAT(message_of<traces::Malformed>([&] { traces::parse_contents(table.dump()); }),
                HasSubstr("no count"));
  }
}

TEST_F(Replays, RefuseCodeThatNoCompilerWouldWrite) {
  using enum traces::Instruction;
  const auto refused = [&](const std::vector<Code>& threads, const std::string& cause) {
    write_code(threads);
    expect_refusal("tessera run a.trace", cause);
  };
  refused({{99}}, "an instruction is unknown");
  refused({{op(new_record), 0, 0}}, "a register that is not there");
  refused({{op(new_record), 1, 1}}, "a type that is not there");
  refused({{op(new_record), 1, 0, op(store), 1, 1, 0}}, "a slot that is not there");
  refused({{op(new_record), 1, 0, op(copy), 1, 0, 1, 0, 1}}, "an array");
  refused({{op(await), 1, 1}, {op(await), 0, 1}}, "what will never happen");
  refused({{op(await), 1, 2}, {}}, "what will never happen");

  write_code({{op(new_record), 1, 0, op(load), 1, 0, 1, 0}});
  const Outcome lost = sh("tessera run a.trace");
  EXPECT_EQ(lost.status, 1);
  EXPECT_THAT(lost.err, HasSubstr("an object is missing"));
  write_code({{op(new_record), 1, 0}});
  EXPECT_THAT(sh("tessera run a.trace").err, HasSubstr("gave the checksum"));
}

}  // namespace
}  // namespace tessera::test
