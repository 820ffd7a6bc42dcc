#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

// Its counter is plain on purpose: ThreadSanitizer then checks the ordering that safepoints give.
struct Counting : Participant {
  Counting() : Participant{"counting"} {}
  std::uint64_t steps = 0;
  std::uint64_t handshakes = 0;
};

class SafepointsTest : public testing::Test {
 protected:
  SafepointsTest() {
    for (Counting& self : counters) {
      safepoints.add(self);
      threads.emplace_back([&](const std::stop_token& stop) {
        safepoints.leave_safe(self);
        while (!stop.stop_requested()) {
          safepoints.poll(self);
          if (++self.steps % 16 != 0) continue;
          const SafeScope safe{safepoints, self};
          std::this_thread::yield();
        }
        safepoints.enter_safe(self);
      });
    }
  }

  std::uint64_t all_steps() const {
    std::uint64_t steps = 0;
    for (const Counting& counter : counters) steps += counter.steps;
    return steps;
  }

  Safepoints safepoints{std::chrono::hours{1}, {}, 1};
  std::array<Counting, 4> counters;
  std::vector<std::jthread> threads;
};

TEST_F(SafepointsTest, NobodyRunsDuringAStop) {
  const std::scoped_lock lock{safepoints.coordinator()};
  std::uint64_t stops = 0;
  std::uint64_t steps = 0;
  const auto has_seen_enough = [&] { return stops >= 300 && steps >= 10'000; };
  wait_until("the threads to take steps between the stops", has_seen_enough, [&] {
    safepoints.stop_all();
    ++stops;
    steps = all_steps();
    std::this_thread::yield();
    EXPECT_EQ(all_steps(), steps);
    safepoints.resume_all();
    std::this_thread::yield();
  });
}

TEST_F(SafepointsTest, AHandshakeReachesEachThreadOnce) {
  const std::scoped_lock lock{safepoints.coordinator()};
  for (std::uint64_t round = 1; round <= 300; ++round) {
    safepoints.handshake([](Participant& thread) {
      auto& counter = static_cast<Counting&>(thread);
      ++counter.handshakes;
      ++counter.steps;
    });
    for (const Counting& counter : counters) ASSERT_EQ(counter.handshakes, round);
  }
}

TEST(Pauses, OneAfterAnotherStarveNobody) {
  Heap heap{{.size = 8_MiB}};
  Mutator m{heap};
  std::atomic<int> polls = -1;
  std::jthread poller{[&](const std::stop_token& stop) {
    for (Mutator own{heap}; !stop.stop_requested(); own.poll()) ++polls;
  }};
  sleep_until(m, "the other thread to attach", [&] { return polls >= 0; });
  for (int pause = 0; pause < 100; ++pause) {
    const int before = polls;
    m.collect(Collection::young);
    m.collect(Collection::young);
    ASSERT_GT(polls, before);
  }
}

TEST(Pauses, TheWatchdogNamesAThreadThatNeverPollsAndNoneThatBlocks) {
  Heap heap{{.size = 8_MiB, .safepoint_timeout = std::chrono::milliseconds{20}}};
  const Recorder recorder{heap.events()};
  std::atomic<int> in_place = 0;
  const std::jthread spinner{[&] {
    const Mutator m{heap, "spinner"};
    ++in_place;
    wait_until("the report of a straggler", [&] { return !recorder.stragglers().empty(); });
  }};
  const std::jthread sleeper{[&] {
    Mutator{heap, "sleeper"}.blocking([&] {
      ++in_place;
      wait_until("the pause", [&] { return !recorder.pauses().empty(); });
    });
  }};
  wait_until("both threads to attach", [&] { return in_place == 2; });
  Mutator{heap}.collect();
  ASSERT_EQ(recorder.stragglers().size(), 1U);
  EXPECT_EQ(recorder.stragglers()[0].thread, "spinner");
  EXPECT_GE(recorder.stragglers()[0].waited, std::chrono::milliseconds{20});
}

TEST(Pauses, NameTheLastThreadToArrive) {
  Heap heap{{.size = 8_MiB}};
  const Recorder recorder{heap.events()};
  std::atomic<bool> is_attached = false;
  const std::jthread straggler{[&] {
    Mutator m{heap, "straggler"};
    is_attached = true;
    wait_until_asked();
    m.poll();
  }};
  wait_until("the straggler to attach", [&] { return is_attached.load(); });
  Mutator{heap}.collect();
  EXPECT_EQ(recorder.pauses().at(0).last_thread, "straggler");
}

}  // namespace
}  // namespace tessera::test
