#include <tessera/barriers/field_log/field_logging.hpp>
#include <tessera/runtime/collectors/toolkit/generations/region_states.hpp>
#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

class RegionStatesDeathTest : public testing::Test {
 protected:
  bool is_unlogged() const {
    return LogBits::is_unlogged(slot_at(table.geometry().first_object(region)));
  }

  RegionTable table{{.size = 1_MiB, .region_size = 64_KiB}};
  LogBits bits{table.reserved(), {}};
  FieldLogging barrier;
  RegionStates states{table, barrier};
  RegionIndex region = *table.take(RegionKind::eden, 0);
};

TEST_F(RegionStatesDeathTest, TheRankAndTheLogBitsFollowTheState) {
  states.make_young(region);
  EXPECT_EQ(states.rank_of(region), Rank::young);
  EXPECT_FALSE(is_unlogged());
  states.promote(region);
  EXPECT_EQ(table[region].kind, RegionKind::old);
  EXPECT_TRUE(is_unlogged());
  states.add_to_batch(region, 3);
  EXPECT_EQ(states.rank_of(region), rank_of_batch(3));
  states.add_to_collection_set(region);
  EXPECT_EQ(states.rank_of(region), Rank::untracked);
  states.release(region);

  ASSERT_EQ(table.take(RegionKind::eden, 0), region);
  states.make_young(region);
  EXPECT_FALSE(is_unlogged());
}

TEST_F(RegionStatesDeathTest, AStepThatWouldLoseObjectsEndsTheProcess) {
  states.make_young(region);
  EXPECT_DEATH(states.release(region), "is young, and cannot become free");
  states.promote(region);
  EXPECT_DEATH(states.add_to_collection_set(region),
               "is old, and cannot become in the collection set");
}

}  // namespace

}  // namespace tessera::test
