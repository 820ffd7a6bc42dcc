#include <tessera/tests/support/command.hpp>
#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

TEST(EventLog, DescribesEachPause) {
  const ScratchFolder folder;
  Heap heap{{.size = 16_MiB, .events = folder.file("gc.jsonl")}};
  Mutator m{heap, "a \"name\"\n\xff"};
  const Local list{m, new_list(m, 1000)};
  m.collect(Collection::young);

  const auto events = read_events(folder.file("gc.jsonl"));  // while the heap is still open
  ASSERT_EQ(events.size(), 3U);
  EXPECT_EQ(events[0]["format_version"], 1);
  EXPECT_EQ(events[0]["options"]["heap_bytes"], 16_MiB);
  const auto& pause = events[2];
  EXPECT_EQ(pause["kind"], "young");
  EXPECT_EQ(pause["cause"], "requested");
  EXPECT_THAT(pause["last_thread"], testing::StartsWith("a \"name\"\n"));
  EXPECT_EQ(pause["copied_bytes"], 1000 * record_size(sizeof(Node)));
  EXPECT_GT(pause["regions_before"]["eden"], 0);
  EXPECT_EQ(pause["regions_after"]["eden"], 0);

  std::size_t copied = 0;
  for (const auto& worker : pause["workers"]) copied += worker["copied_bytes"].get<std::size_t>();
  EXPECT_EQ(pause["copied_bytes"], copied);
  auto parts = pause["time_to_safepoint_ns"].get<std::int64_t>();
  for (const auto& phase : pause["phases"]) parts += phase["duration_ns"].get<std::int64_t>();
  EXPECT_LE(parts, pause["duration_ns"]);
}

TEST(EventLog, TheManualNamesEveryKey) {
  const ScratchFolder folder;
  {
    Heap heap{{.size = 16_MiB, .events = folder.file("gc.jsonl")}};
    Mutator m{heap};
    const Request request{m};
    m.collect(Collection::concurrent);
    heap.end_warmup();
    m.collect();
    EXPECT_THROW(m.make_array<char>(1_GiB), OutOfMemory);
    heap.events().report(PauseRecord{.hole_bytes_after = 1, .counts_crossings = true});
    heap.events().report(Profile{.live_bytes = 1});
    heap.events().report(StallRecord{});
    heap.events().report(StragglerRecord{});
    heap.events().report(ClassRecord{});
    heap.events().report(FinalizerRecord{});
  }
  const std::string manual = read_file(TESSERA_SOURCE_DIR "/docs/events.md");
  std::set<std::string> kinds;
  for (const auto& event : read_events(folder.file("gc.jsonl"))) {
    kinds.insert(event["event"]);
    for (const auto& item : event.items()) EXPECT_THAT(manual, HasSubstr('`' + item.key() + '`'));
  }
  EXPECT_THAT(kinds, testing::IsSupersetOf({"class", "finalizer", "heap", "mark_cycle", "pause",
                                            "stall", "straggler", "census", "requests", "mark",
                                            "out_of_memory", "end"}));
}

TEST(EventLog, ASecondHeapDoesNotOverwriteTheFirstOnesLog) {
  const ScratchFolder folder;
  for (const std::size_t size : {8_MiB, 16_MiB})
    Heap{{.size = size, .events = folder.file("gc.jsonl")}};
  EXPECT_EQ(read_events(folder.file("gc.jsonl")).at(0)["options"]["heap_bytes"], 8_MiB);
  EXPECT_EQ(read_events(folder.file("gc.2.jsonl")).at(0)["options"]["heap_bytes"], 16_MiB);
}

TEST(EventLog, AFullDiskIsAnError) {
  EXPECT_THAT(message_of<ConfigurationError>([] { Heap{{.size = 8_MiB, .events = "/dev/full"}}; }),
              HasSubstr("No space left"));
}

}  // namespace
}  // namespace tessera::test
