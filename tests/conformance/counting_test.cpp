#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

constexpr std::size_t kNodeBytes = record_size(sizeof(Node));

TEST_P(Counting, OldGarbageGoesWithNoTrace) {
  TestHeap t{GetParam(), 8_MiB};
  const Local holder{t.m, new_node(t.m, 0)};
  holder->next = new_list(t.m, 20'000);
  t.m.collect(Collection::young);
  const double free = t.figure("free_bytes");
  holder->next = nullptr;
  t.m.collect(Collection::young);
  EXPECT_GE(t.figure("free_bytes"), free + 20'000 * kNodeBytes);
  EXPECT_EQ(t.count(PauseKind::counting), 2U);
  EXPECT_EQ(t.count(PauseKind::full), 0U);
}

TEST_P(Counting, ManyStoresToASlotCountAsOne) {
  TestHeap t{GetParam(), 8_MiB};
  const Local holder{t.m, new_list(t.m, 2)};
  const WeakHandle first{t.m, holder->next};
  t.m.collect(Collection::young);
  for (std::uint64_t i = 0; i < 1000; ++i) holder->next = new_node(t.m, i);
  t.m.collect(Collection::young);
  EXPECT_EQ(t.last_pause().remembered_slots, 1U);
  EXPECT_FALSE(first.get());
  EXPECT_EQ(holder->next->value, 999U);
}

TEST_P(Counting, NoCountSticksHoweverHigh) {
  TestHeap t{GetParam(), 8_MiB};
  const Local referrers{t.m, t.m.make_array<Field<Node>>(5000)};
  t.m.fill(referrers, 0, 5000, new_node(t.m, 7));
  const WeakHandle popular{t.m, referrers[0]};
  t.m.collect(Collection::young);
  t.m.fill(referrers, 1, 4999, nullptr);
  t.m.collect(Collection::young);
  ASSERT_EQ(popular.get()->value, 7U);
  referrers[0] = nullptr;
  t.m.collect(Collection::young);
  EXPECT_FALSE(popular.get());
}

TEST_P(Counting, ThreadsThatRaceForTheSameSlotsKeepTheCountsExact) {
  constexpr std::size_t kSlots = 4096;
  TestHeap t{GetParam(), 8_MiB};
  const Global slots{t.m, t.m.make_array<Field<Node>>(kSlots)};
  const Global values{t.m, t.m.make_array<Field<Node>>(kSlots)};
  for (std::size_t i = 0; i < kSlots; ++i) values[i] = new_node(t.m, i);
  t.m.collect(Collection::young);
  on_threads(t.heap, t.m, 3, [&](Mutator& m, unsigned thread) {
    for (std::size_t round = 0; round < scaled(200, 10); ++round) {
      for (std::size_t i = 0; i < kSlots; ++i) slots[i] = values[(i + thread + round) % kSlots];
      m.collect(Collection::young);
    }
  });
  const double free = t.figure("free_bytes");
  t.m.fill(slots, 0, kSlots, nullptr);
  t.m.fill(values, 0, kSlots, nullptr);
  t.m.collect(Collection::young);
  EXPECT_GE(t.figure("free_bytes"), free + kSlots * kNodeBytes);
}

TEST_P(Counting, ADeadCycleWaitsForTheTraceOrIsReportedAsLeaked) {
  TestHeap t{GetParam(), 8_MiB};
  Local cycle{t.m, new_list(t.m, 100)};
  cycle->next->other = cycle;
  t.m.collect(Collection::young);
  const double free = t.figure("free_bytes");
  cycle = nullptr;
  t.m.collect(Collection::young);
  EXPECT_EQ(t.figure("free_bytes"), free);

  EXPECT_EQ(t.live_bytes(), GetParam().collector.traces ? 0 : 100 * kNodeBytes);
  if (GetParam().collector.traces) return;
  EXPECT_EQ(t.figure("leaked_bytes"), 100 * kNodeBytes);
}

TEST_P(Counting, CyclesBringATraceOrElseAnErrorThatNamesTheLeak) {
  TestHeap t{GetParam(), 32 * region_size()};
  const std::size_t length = 2 * region_size() / kNodeBytes;
  const std::string message = message_of<OutOfMemory>([&] {
    for (int round = 0; round < 40; ++round) {
      const Local cycle{t.m, new_list(t.m, length)};
      cycle->next->other = cycle;
      t.m.collect(Collection::young);
    }
  });
  EXPECT_THAT(message, HasSubstr(GetParam().collector.traces ? "(nothing)" : "has leaked"));
  EXPECT_LT(t.count(PauseKind::full), 10U);
}

}  // namespace
}  // namespace tessera::test
