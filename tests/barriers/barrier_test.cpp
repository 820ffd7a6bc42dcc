#include <tessera/barriers/field_log/field_logging.hpp>
#include <tessera/barriers/remembered/remembered_sets.hpp>
#include <tessera/regions/region_table.hpp>
#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Barrier : public testing::Test {
 protected:
  Barrier() { ThreadLog::make_current(&log); }
  ~Barrier() override { ThreadLog::make_current(nullptr); }

  Address slot(std::size_t index, RegionIndex region = 0) const {
    return table.geometry().first_object(region) + index * sizeof(Ref);
  }

  std::vector<Word> logged() {
    log.flush();
    return barrier.slots().entries();
  }

  RegionTable table{{.size = 1_MiB, .region_size = 64_KiB}};
  LogBits bits{table.reserved(), {}};
  FieldLogging barrier;
  SatbQueue satb;
  std::atomic<Address> alarm = 1;
  ThreadLog log{barrier, alarm};
  Ref first = ref_to(slot(0, 1));
  Ref second = ref_to(slot(0, 2));
};

TEST_F(Barrier, IgnoresSlotsThatAreLogged) {
  access::store(slot_at(slot(3)), first);
  EXPECT_THAT(logged(), IsEmpty());
}

TEST_F(Barrier, LogsAnUnloggedSlotOnceAndLeavesItsNeighbours) {
  LogBits::set_unlogged(table.geometry().bounds(0));
  access::store(slot_at(slot(3)), first);
  access::store(slot_at(slot(3)), second);
  EXPECT_THAT(logged(), ElementsAre(pack(slot(3))));
  EXPECT_TRUE(LogBits::is_unlogged(slot_at(slot(2))));
  EXPECT_TRUE(LogBits::is_unlogged(slot_at(slot(4))));
  EXPECT_THAT(satb.buffers.entries(), IsEmpty());
}

TEST_F(Barrier, EveryKindOfStoreHandsTheOldValueToMarking) {
  for (std::size_t i = 0; i < 5; ++i) slot_at(slot(i)) = first;
  LogBits::set_unlogged(table.geometry().bounds(0));
  barrier.satb = &satb;
  Ref expected = first;
  access::store(slot_at(slot(0)), second);
  access::exchange(slot_at(slot(1)), second);
  access::compare_exchange(slot_at(slot(2)), expected, second);
  access::fill({&slot_at(slot(3)), 1}, second);
  access::copy({&slot_at(slot(4)), 1}, &slot_at(slot(0)));
  EXPECT_EQ(logged().size(), 5U);
  EXPECT_EQ(satb.buffers.entries(), std::vector(5, static_cast<Word>(first)));
}

TEST_F(Barrier, ARangeLogsExactlyItsUnloggedSlots) {
  LogBits::set_unlogged(table.geometry().bounds(0));
  access::fill({&slot_at(slot(10)), 30}, first);
  access::fill({&slot_at(slot(5)), 40}, second);
  std::vector<Word> expected;
  for (std::size_t i = 5; i < 45; ++i) expected.push_back(pack(slot(i)));
  EXPECT_THAT(logged(), testing::UnorderedElementsAreArray(expected));
}

TEST_F(Barrier, OverlappingCopiesMoveEachValueAndLogEachSlot) {
  for (std::size_t i = 0; i < 4; ++i) slot_at(slot(i)) = ref_to(slot(2 * i, 1));
  LogBits::set_unlogged(table.geometry().bounds(0));
  access::copy({&slot_at(slot(1)), 4}, &slot_at(slot(0)));
  for (std::size_t i = 0; i < 4; ++i) EXPECT_EQ(slot_at(slot(i + 1)), ref_to(slot(2 * i, 1)));
  EXPECT_EQ(logged().size(), 4U);
}

TEST_F(Barrier, ClearingTheBitsOfAHoleLeavesTheSlotsBesideIt) {
  for (std::size_t from = 8; from < 17; ++from) {
    for (std::size_t to = from + 1; to < 34; ++to) {
      LogBits::set_unlogged(table.geometry().bounds(0));
      LogBits::clear_exactly({slot(from), slot(to)});
      for (std::size_t i = 0; i < 48; ++i)
        ASSERT_EQ(LogBits::is_unlogged(slot_at(slot(i))), i < from || i >= to);
    }
  }
}

TEST_F(Barrier, ALongLogRaisesTheAlarm) {
  LogBits::set_unlogged(table.geometry().bounds(0));
  barrier.slot_limit = 2 * LogBuffer::kCapacity;
  access::fill({&slot_at(slot(0)), barrier.slot_limit}, first);
  EXPECT_EQ(alarm, 1U);
  access::fill({&slot_at(slot(barrier.slot_limit)), LogBuffer::kCapacity}, first);
  EXPECT_EQ(alarm, 0U);
}

TEST_F(Barrier, OnlySlotsThatMoveLaterThanTheirTargetsAreRemembered) {
  PerRegion<Rank> ranks{table.geometry(), Rank::untracked};
  RememberedSets sets{table.geometry(), ranks.view(), barrier.slots(), 1};
  sets.reset_batches(2);
  ranks[0] = rank_of_batch(0);
  ranks[1] = rank_of_batch(1);
  ranks[2] = Rank::young;
  for (RegionIndex from = 0; from < 4; ++from) {
    for (RegionIndex to = 0; to < 3; ++to) sets.on_edge(0, slot(to, from), slot(0, to));
  }
  sets.flush_young();
  EXPECT_THAT(sets.batch(0).entries(), ElementsAre(pack(slot(0, 1)), pack(slot(0, 3))));
  EXPECT_THAT(sets.batch(1).entries(), ElementsAre(pack(slot(1, 3))));
  EXPECT_THAT(barrier.slots().entries(),
              ElementsAre(pack(slot(2, 0)), pack(slot(2, 1)), pack(slot(2, 3))));
}

TEST_F(Barrier, AHumongousObjectLivesWhileARememberedSlotStillPointsToIt) {
  HumongousReferrers referrers;
  slot_at(slot(0)) = first;
  for (int pause = 0; pause < 100; ++pause) {
    referrers.add(slot(0));
    EXPECT_TRUE(referrers.review(target_of(first)));
  }
  slot_at(slot(0)) = second;
  referrers.note_root_or_young_referrer();
  EXPECT_TRUE(referrers.review(target_of(first)));
  EXPECT_FALSE(referrers.review(target_of(first)));
  for (std::size_t i = 0; i < 100; ++i) referrers.add(slot(i));
  EXPECT_TRUE(referrers.review(target_of(first))) << "too many to track";
}

TEST(BufferQueue, LosesNothingBetweenThreads) {
  constexpr Word kEach = 20000;
  BufferQueue queue;
  std::atomic<std::uint64_t> sum = 0;
  const auto read_one = [&] {
    const auto buffer = queue.pop();
    if (!buffer) return false;
    for (const Word entry : buffer->entries()) sum += entry;
    return true;
  };
  const auto write_and_read = [&] {
    BufferWriter writer{queue};
    for (Word i = 1; i <= kEach; ++i) {
      if (writer.add(i)) read_one();
    }
    writer.flush();
  };
  std::array<std::jthread, 3> threads;
  for (std::jthread& thread : threads) thread = std::jthread{write_and_read};
  for (std::jthread& thread : threads) thread.join();
  while (read_one()) {
  }
  EXPECT_EQ(sum, std::uint64_t{3} * kEach * (kEach + 1) / 2);
  EXPECT_EQ(queue.length(), 0U);
}

}  // namespace
}  // namespace tessera::test
