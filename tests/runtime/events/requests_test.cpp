#include <tessera/experiments/analysis/window.hpp>
#include <tessera/tests/support/command.hpp>
#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

using experiments::Samples;
using experiments::Window;

Samples measured_requests(const History& history) {
  return Window{{}, Clock::now()}.within_marks(history).requests_in(history);
}

TEST(Requests, AreRoundedUpByLessThanOnePercent) {
  Heap heap{{.size = 8_MiB}};
  const Recorder recorder{heap.events()};
  Mutator m{heap};
  std::vector<Duration> latencies;
  for (Duration latency{}; latency < std::chrono::hours{100};
       latency += latency / 17 + Duration{1}) {
    latencies.push_back(latency);
    record_request(m, {}, Clock::time_point{latency});
  }
  heap.end_measurement();
  const Samples rounded = measured_requests(recorder.history());
  const Samples exact{latencies};
  EXPECT_EQ(rounded.total(), exact.total());
  EXPECT_EQ(rounded.at(1), exact.at(1));
  for (int i = 0; i < 1000; ++i) {
    EXPECT_GE(rounded.at(i / 1e3), exact.at(i / 1e3));
    EXPECT_LE(rounded.at(i / 1e3), exact.at(i / 1e3) * 1.008);
  }
}

TEST(Requests, OfThreadsThatComeAndGoAreAllCountedOnce) {
  Heap heap{{.size = 8_MiB}};
  const Recorder recorder{heap.events()};
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread{[&] {
        for (int life = 0; life < 20; ++life) {
          Mutator m{heap};
          for (int i = 0; i < 50; ++i) const Request request{m};
          heap.end_warmup();
        }
      }};
    }
  }
  const History history = recorder.history();
  EXPECT_EQ((Window{{}, Clock::now()}.requests_in(history).count()), 4U * 20 * 50);
  EXPECT_EQ(measured_requests(history).count(), 0U);
}

TEST(Requests, TellTheirTimeInAQueueAndOnMonitorsFromTheWaitForWork) {
  using namespace std::chrono_literals;
  Heap heap{{.size = 8_MiB}};
  const Recorder recorder{heap.events()};
  Mutator m{heap};
  const Local lock{m, new_node(m, 1)};
  const Synchronized held{m, lock};
  const auto slowest = [&] {
    heap.end_warmup();
    SlowRequest last;
    for (const RequestBatch& batch : recorder.history().requests) {
      if (!batch.latencies.empty()) last = batch.slowest;
    }
    return last;
  };
  const auto due = Clock::now();
  wait_on_monitor(m, lock, 5ms);
  std::ignore = Request{m, due};
  EXPECT_GE(slowest().queued, 5ms);
  EXPECT_EQ(slowest().on_monitors, 0ms);
  {
    const Request request{m};
    for (int i = 0; i < 300; ++i) wait_on_monitor(m, lock, 10us);
  }
  EXPECT_EQ(slowest().queued, 0ms);
  EXPECT_GE(slowest().on_monitors, 3ms);
}

TEST(Census, SeesTheHolesThatASweepLeaves) {
  const ScratchFolder folder;
  Heap heap{{.size = 16_MiB,
             .region_size = 1_MiB,
             .collector = "mark-sweep",
             .events = folder.file("gc.jsonl")}};
  const Recorder recorder{heap.events()};
  Mutator m{heap};
  const Local kept{m, m.make_array<Field<Array<char>>>(1024)};
  for (std::size_t i = 0; i < 4096; ++i) {
    const Ptr array = m.make_array<char>(1000);
    if (i % 4 == 0) (*kept)[i / 4] = array;
  }
  m.collect();
  const History history = recorder.history();
  const PauseRecord& pause = history.pauses.at(0);
  EXPECT_EQ(pause.regions_after.used(), pause.regions_before.used());
  EXPECT_NEAR(static_cast<double>(pause.bytes_before(1_MiB)), 4_MiB, 128_KiB);
  EXPECT_NEAR(static_cast<double>(pause.bytes_after(1_MiB)), 1_MiB, 64_KiB);
  EXPECT_THAT(history.censuses.at(0).fill, HasSubstr("99"));
  EXPECT_THAT(history.censuses.at(1).fill, testing::MatchesRegex("[0-2]*22[0-2]*"));
}

TEST(Census, CountsTheWasteAndSeesEachRegion) {
  const ScratchFolder folder;
  Heap heap{{.size = 32_MiB, .region_size = 1_MiB, .events = folder.file("gc.jsonl")}};
  const Recorder recorder{heap.events()};
  Mutator m{heap};
  const Local large{m, m.make_array<char>(1280_KiB)};
  const Local list{m, new_list(m, 100)};
  new_list(m, 300);
  m.collect(Collection::young);

  const History history = recorder.history();
  EXPECT_EQ(history.censuses.at(0).kinds, 'e' + std::string(29, 'f') + "hh");
  EXPECT_EQ(history.censuses.at(0).fill, std::string(30, '0') + "92");
  EXPECT_NEAR(static_cast<double>(history.censuses.at(0).tail_waste_bytes), 768_KiB, 32);
  const std::size_t node = record_size(sizeof(Node));
  EXPECT_EQ(history.pauses.at(0).young_bytes, 400 * node);
  EXPECT_EQ(history.pauses.at(0).young_survived_bytes, 100 * node);
  EXPECT_NEAR(static_cast<double>(history.pauses.at(0).allocated_bytes - 400 * node), 1280_KiB, 32);
}

TEST(SteadyRuns, UnderARateKeepTheChecksumAndChargeForTheBacklog) {
  const auto result = tessera("run splay --shards 1 --rate 1000000000 --json").json();
  EXPECT_EQ(result["checksum"], "20199108b1105020");
  // Every step was due at the start, so the middle one has waited for all before it.
  EXPECT_GT(result["step_ms"]["total"].get<double>(), 10 * 1e3 * result["wall_s"].get<double>());
}

TEST(SteadyRuns, LeaveOutTheBuildingAndTheWarmUp) {
  const ScratchFolder folder;
  const auto result = tessera(
                          "run trees --shards 2 --threads 2 --warmup 50ms --duration "
                          "200ms --rate 1000000000 --json --events " +
                          folder.file("log"))
                          .json();
  EXPECT_GE(result["wall_s"], 0.2);
  EXPECT_GT(result["unserved_steps"], 0);
  int marks = 0;
  std::size_t steps = 0;
  for (const auto& event : read_events(folder.file("log"))) {
    marks += event["event"] == "mark" ? 1 : 0;
    if (event["event"] != "requests" || marks != 1) continue;
    for (const auto& count : event["counts"]) steps += count.get<std::size_t>();
  }
  EXPECT_EQ(marks, 2);
  EXPECT_EQ(result["step_ms"]["count"], steps);
  EXPECT_EQ(tessera("run cache --shards 4 --threads 4 --heap 4M --duration 1h").status, 3)
      << "no thread waits for a failed one";
}

}  // namespace
}  // namespace tessera::test
