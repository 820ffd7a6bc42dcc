// Follows docs/tutorial.md in a folder outside the tree.

#include <fmt/format.h>

#include <tessera/tests/support/command.hpp>
#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

TEST(Tutorial, EachPieceOfCodeOnThePageIsInItsFiles) {
  std::string files;
  for (const auto& entry :
       std::filesystem::directory_iterator{TESSERA_SOURCE_DIR "/docs/tutorial"}) {
    const std::string text = read_file(entry.path());
    EXPECT_LT(std::ranges::count(text, '\n'), 300) << entry.path();
    files += text;
  }
  std::istringstream page{read_file(TESSERA_SOURCE_DIR "/docs/tutorial.md")};
  std::size_t lines = 0;
  bool is_code = false;
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("```")) {
      is_code = line != "```";
    } else if (is_code) {
      EXPECT_THAT(files, HasSubstr(line + '\n'));
      ++lines;
    }
  }
  EXPECT_GT(lines, 50U);
}

// A sanitizer would find nothing here that the collectors in the tree do not show it.
#if !TESSERA_SANITIZED
TEST(Tutorial, BuildsOutsideTheTreeAndPassesTheSuites) {
  const ScratchFolder folder;
  std::filesystem::copy(TESSERA_SOURCE_DIR "/docs/tutorial", folder.file("mine"));
  const auto run = [&](const std::string& line) {
    const Outcome outcome = shell(fmt::format("cd '{}' && {}", folder.file("mine"), line));
    EXPECT_EQ(outcome.status, 0) << line << '\n' << outcome.out << outcome.err;
    return outcome;
  };
  run("cmake -B build -G Ninja -DTessera_DIR='" TESSERA_BINARY_DIR "' && cmake --build build");
  ASSERT_FALSE(HasFailure());

  EXPECT_THAT(
      run("build/tessera list").out,
      testing::AllOf(HasSubstr("mark-evacuate"), HasSubstr("budget"), HasSubstr("  object ")));
  EXPECT_THAT(run("build/tessera run --help").out, HasSubstr("--sparse-below PERCENT"));
  const auto policy = run("build/tessera run all --shards 4 --old-selection budget --copy-budget "
                          "'3 MiB' --marking-threshold 0 --json")
                          .json();
  EXPECT_EQ(policy["runs"][1]["options"]["copy_budget_bytes"], 3_MiB);
  EXPECT_TRUE(policy["runs"][1]["collector_figures"].contains("budget_spent_bytes"));

  run("build/tessera run all --shards 4 --collector mark-evacuate --sparse-below 60% --events "
      "gc.jsonl");
  const auto events = read_events(folder.file("mine/gc.cache.jsonl"));
  EXPECT_EQ(events.front()["options"]["sparse_below"], 60);
  const auto pause =
      std::ranges::find_if(events, [](const auto& event) { return event["event"] == "pause"; });
  ASSERT_NE(pause, events.end());
  EXPECT_GT(pause->at("figures")["evacuated_regions"], 0);

  run("build/tessera run all --shards 4 --barrier object");
  const auto slots_logged_by = [&](const char* barrier) {
    run(
        fmt::format("build/tessera run splay --shards 1 --threads 1 --young-size 256K "
                    "--tenuring-age 0 --heap 256M --barrier {} --events slots.jsonl",
                    barrier));
    std::size_t slots = 0;
    for (const auto& event : read_events(folder.file("mine/slots.jsonl")))
      slots += event.value("remembered_slots", 0U);
    return slots;
  };
  EXPECT_GT(slots_logged_by("object"), slots_logged_by("field") / 10 * 11);
  run("build/tessera run all --shards 4 --collector sticky-marks --events sticky.jsonl");
  EXPECT_THAT(read_file(folder.file("mine/sticky.trie.jsonl")), HasSubstr("concurrent_mark"));

  for (const char* flags : {"--old-selection budget", "--collector mark-evacuate",
                            "--barrier object", "--collector sticky-marks"}) {
    EXPECT_THAT(run(fmt::format("build/conformance {} --gtest_filter='*4workers_64K*'", flags)).out,
                testing::ContainsRegex("PASSED  . ([6-9][0-9]|[0-9]{3}) tests"));
  }
}
#endif

}  // namespace
}  // namespace tessera::test
