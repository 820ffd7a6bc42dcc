#include <tessera/regions/hole_space.hpp>
#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

class Holes : public testing::Test {
 protected:
  Range add(std::size_t size) {
    const Range hole{next, next + size};
    next += size + 8;
    holes.add(hole);
    return hole;
  }

  RegionTable table{{.size = 8_MiB, .region_size = 1_MiB}};
  Address next = table.geometry().first_object(0);
  HoleLists holes;
};

TEST_F(Holes, TheTightestFitComesFirstAndThenTheLowestAddress) {
  const Range large = add(100'000);
  const Range first = add(48);
  const Range second = add(48);
  const Range small = add(24);
  add(8);
  EXPECT_EQ(holes.bytes(), 100'120U);
  for (const Range expected : {first, second, large})
    EXPECT_EQ(holes.take(32).begin, expected.begin);
  EXPECT_TRUE(holes.take(32).empty());
  EXPECT_EQ(holes.take(8).begin, small.begin);
  EXPECT_EQ(holes.bytes(), 0U);
}

TEST_F(Holes, ASearchFindsOneThatBarelyFitsAndLosesNone) {
  const Range passed = add(1032);
  const Range fitting = add(1200);
  EXPECT_TRUE(holes.take(1100).empty());
  EXPECT_EQ(holes.search(1100).begin, fitting.begin);
  EXPECT_TRUE(holes.search(1100).empty());
  EXPECT_EQ(holes.take(1000).end, passed.end);
}

TEST_F(Holes, ClassesRiseWithSizeUpToTheLargestRegion) {
  for (std::size_t size = 8; size < RegionGeometry::kMaxRegionSize;
       size = align_up(size * 65 / 64 + 1, 8))
    ASSERT_LE(HoleLists::class_of(size), HoleLists::class_of(size + 8)) << size;
  EXPECT_LT(HoleLists::class_of(RegionGeometry::kMaxRegionSize), 128);
}

TEST_F(Holes, ASpaceTakesARegionOnlyWhenNoHoleWillDo) {
  HoleSpace space{table};
  const Range first = space.take({16, 1_MiB});
  EXPECT_EQ(first.size(), 256_KiB);
  space.give_back({first.begin + 16, first.begin + 80});
  EXPECT_EQ(space.take({400_KiB, 400_KiB}).begin, first.end);
  EXPECT_EQ(table.count(RegionKind::old), 1U);
  EXPECT_TRUE(space.take({400_KiB, 400_KiB}, {.keep_free = 7}).empty());
  EXPECT_FALSE(space.take({400_KiB, 400_KiB}).empty());
  EXPECT_EQ(space.hole_bytes(), 2_MiB - 16 - 256_KiB + 64 - 800_KiB);
}

}  // namespace
}  // namespace tessera::test
