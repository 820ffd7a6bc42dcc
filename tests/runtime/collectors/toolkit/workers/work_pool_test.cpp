#include <tessera/runtime/collectors/toolkit/workers/work_pool.hpp>
#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

constexpr Range kSlots{4_MiB, 4_MiB + 100'001 * sizeof(Ref)};

/// Scans one long array, as a collector would.
struct ArrayScanner {
  static constexpr unsigned kLookAhead = 3;

  static bool prefetch(Task task) { return task.detail % 3 != 0; }
  void process(Task task) {
    const Range chunk =
        take_chunk(kSlots, task.detail, [&](Word other) { deque.push({0, other}); });
    for_each_slot(chunk, [&](Address slot) { ++visits[(slot - kSlots.begin) / sizeof(Ref)]; });
  }

  WorkPool::Deque& deque;
  std::vector<std::uint8_t>& visits;
};

TEST(WorkPool, WorkThatOneWorkerLeavesIsStolenAndDoneOnce) {
  WorkPool pool{4};
  std::vector<std::uint8_t> visits(kSlots.size() / sizeof(Ref));
  ArrayScanner first{pool.deque(0), visits};
  first.deque.push({0, 0});
  EXPECT_FALSE(pool.drain(first.deque, first, [] { return true; }));
  EXPECT_TRUE(pool.has_packets());

  std::vector<std::jthread> thieves;
  for (std::size_t thief = 1; thief < 4; ++thief) {
    thieves.emplace_back([&, thief] {
      const WorkPool::BusyScope busy{pool};
      ArrayScanner scanner{pool.deque(thief), visits};
      EXPECT_TRUE(pool.finish(scanner.deque, scanner, kNeverStop));
    });
  }
  thieves.clear();
  EXPECT_THAT(visits, testing::Each(1));
  std::size_t steals = 0;
  for (std::size_t thief = 1; thief < 4; ++thief) steals += pool.deque(thief).take_tally().steals;
  EXPECT_GT(steals, 0U);
}

/// A task has as many children as its subject says, until its detail runs out.
struct Brancher {
  static constexpr unsigned kLookAhead = 3;

  static bool prefetch(Task /*task*/) { return true; }

  void process(Task task) {
    for (Word i = 0; task.detail > 1 && i < task.subject; ++i)
      deque.push({task.subject, task.detail - 1});
  }

  WorkPool::Deque& deque;
};

TEST(WorkPool, AListIsOneLongChainAndATreeIsNot) {
  WorkPool pool{2};
  const auto tasks_and_chain = [&](Task first) {
    Brancher brancher{pool.deque(0)};
    brancher.deque.push(first);
    pool.drain(brancher.deque, brancher, kNeverStop);
    const WorkPool::Tally tally = brancher.deque.take_tally();
    return std::array<std::size_t, 2>{tally.tasks, tally.longest_chain};
  };
  EXPECT_THAT(tasks_and_chain({1, 4095}), testing::ElementsAre(4095, 4095));
  EXPECT_THAT(tasks_and_chain({2, 12}), testing::ElementsAre(4095, 12));
}

TEST(WorkerPool, RunsTheCallersShareAndNoWorkerTwice) {
  WorkerPool pool{4};
  for (int round = 0; round < 100; ++round) {
    std::array<int, 4> runs{};
    pool.run(4, [&](unsigned worker) { ++runs.at(worker); });
    EXPECT_EQ(runs[0], 1);
    EXPECT_THAT(runs, testing::Each(testing::Le(1)));
  }
}

}  // namespace
}  // namespace tessera::test
