#include <tessera/regions/bump_space.hpp>
#include <tessera/regions/mark_bitmap.hpp>
#include <tessera/regions/memory/free_runs.hpp>
#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

constexpr HeapMemoryOptions kSixteenRegions{.size = 1_MiB, .region_size = 64_KiB};

TEST(FreeRuns, JoinsNeighboursAndTakesTheLowestThatFits) {
  FreeRuns runs;
  runs.add(0, 2);
  runs.add(5, 3);
  runs.add(10, 1);
  EXPECT_EQ(runs.take_lowest(4), std::nullopt);
  runs.add(2, 3);
  EXPECT_EQ(runs.longest(), 8U);
  EXPECT_EQ(runs.take_lowest(6), 0U);
  EXPECT_EQ(runs.take_lowest(2), 6U);
  EXPECT_EQ(runs.take_lowest(1), 10U);
  EXPECT_EQ(runs.longest(), 0U);
}

TEST(Reservation, SharesDoNotOverlapAndAreReused) {
  const Reservation first{5_MiB};
  Range freed;
  {
    const Reservation second{1_MiB};
    freed = second.range();
    EXPECT_GE(freed.begin, first.range().end);
  }
  EXPECT_GE(first.range().begin, Reservation::kUnit);
  EXPECT_EQ(Reservation{1_MiB}.range().begin, freed.begin);
  EXPECT_THROW(Reservation{Reservation::kLargestHeap}, ConfigurationError);
}

TEST(FreeRuns, TakesAGivenRunWholeOrNotAtAll) {
  FreeRuns runs;
  runs.add(2, 8);
  EXPECT_FALSE(runs.take_exactly(1, 2));
  EXPECT_FALSE(runs.take_exactly(9, 2));
  EXPECT_TRUE(runs.take_exactly(4, 2));
  EXPECT_FALSE(runs.take_exactly(3, 2));
  EXPECT_TRUE(runs.take_exactly(6, 4));
  EXPECT_EQ(runs.longest(), 2U);
  EXPECT_EQ(runs.take_lowest(2), 2U);
}

TEST(Reservation, WindowsOverlapOnlyIfTheyMust) {
  const std::size_t third = align_up(Reservation::total_size() / 3, Reservation::kUnit);
  const Reservation first{third, Reservation::Kind::window};
  const Reservation second{third, Reservation::Kind::window};
  EXPECT_TRUE(overlap(first.range(), second.range()).empty());
  const Reservation last{third, Reservation::Kind::window};
  EXPECT_EQ(last.range().begin, Reservation::kUnit);
  EXPECT_FALSE(overlap(second.range(), last.range()).empty());
}

TEST(RegionTable, TakesSinglesFromBelowAndHumongousFromAbove) {
  RegionTable table{kSixteenRegions};
  EXPECT_EQ(table.take(RegionKind::eden, 0), 0U);
  const Range object = table.take_humongous(128_KiB, 0);  // with its header, just over two regions
  EXPECT_EQ(table.geometry().index_of(object.begin), 13U);
  EXPECT_EQ(table.count(RegionKind::humongous), 3U);
  EXPECT_EQ(table.in_use(), (std::vector<RegionIndex>{0, 13}));
  table.release(13);
  EXPECT_EQ(table.count(RegionKind::free), 15U);
}

TEST(RegionTable, TouchesWhereAHumongousObjectWillBegin) {
  RegionTable table{{.size = 64_MiB, .region_size = 1_MiB}};
  const Address ahead = table.touch_ahead_of_humongous(9_MiB);
  EXPECT_EQ(table.touch_ahead_of_humongous(9_MiB), 0U) << "one thread faults it in";
  EXPECT_EQ(table.count(RegionKind::free), 64U);
  EXPECT_EQ(table.take_humongous(9_MiB, 0).begin, ahead);
  EXPECT_EQ(table.touch_ahead_of_humongous(60_MiB), 0U) << "there is no such run";
}

TEST(RegionTable, KeepsTheReserveFree) {
  RegionTable table{kSixteenRegions};
  EXPECT_TRUE(table.take_humongous(100_KiB, 15).empty());
  EXPECT_TRUE(table.take(RegionKind::old, 15));
  EXPECT_FALSE(table.take(RegionKind::old, 15));
}

TEST(RegionTableDeathTest, RefusesImpossibleTransitions) {
  RegionTable table{kSixteenRegions};
  EXPECT_DEATH(table.release(3), "region 3 cannot be freed");
  EXPECT_DEATH(table.promote(3), "region 3 cannot be promoted");
}

TEST(BumpSpace, UsesTheEndOfARegionThatALargeObjectSkipped) {
  RegionTable table{kSixteenRegions};
  BumpSpace space{table, RegionKind::eden};
  const Range first = space.take({30_KiB, 30_KiB});
  space.take({30_KiB, 30_KiB});
  space.take({30_KiB, 30_KiB});
  EXPECT_EQ(space.take({1_KiB, 1_KiB}).begin, first.begin + 60_KiB);
  EXPECT_EQ(space.take_regions().size(), 2U);
}

TEST(BumpSpace, ReportsThatItIsFull) {
  RegionTable table{kSixteenRegions};
  BumpSpace space{table, RegionKind::eden};
  EXPECT_EQ(space.take({8, 4_KiB}, {.bytes = 4_KiB}).size(), 4_KiB);
  EXPECT_TRUE(space.take({8, 4_KiB}, {.bytes = 4_KiB}).empty());
}

TEST(BumpSpace, StaysWalkableWhenBuffersComeBack) {
  RegionTable table{kSixteenRegions};
  BumpSpace space{table, RegionKind::eden};
  std::vector<Range> buffers;
  for (const std::size_t size : {8U, 16U, 24U, 4096U, 64U})
    buffers.push_back(space.take({size, size}));
  for (const Range buffer : buffers) space.give_back(buffer);
  EXPECT_EQ(table[0].objects.end, buffers.back().begin);
  buffers.pop_back();
  for (const Range buffer : buffers) EXPECT_EQ(size_of(buffer.begin), buffer.size());
}

TEST(MarkBitmap, MarksOnceAndListsInOrder) {
  const Reservation heap{4_MiB};
  const MarkBitmap marks{heap.range(), {}};
  const Address start = heap.range().begin;
  const std::vector<Address> objects{start + 8, start + 504, start + 512, start + 4_MiB - 8};
  for (const Address object : objects) EXPECT_TRUE(marks.mark(object));
  EXPECT_FALSE(marks.mark(objects[1]));
  std::vector<Address> found;
  marks.for_each_marked(heap.range(), [&](Address object) { found.push_back(object); });
  EXPECT_EQ(found, objects);
  marks.clear({start, start + 512});
  EXPECT_FALSE(marks.is_marked(objects[1]));
  EXPECT_TRUE(marks.is_marked(objects[2]));
}

TEST(Header, KeepsTypeAndAgeApart) {
  const Header header = Header{type_of<Node>()}.older_by(Header::kMaxAge).self_forwarded();
  EXPECT_EQ(header.type(), type_of<Node>());
  EXPECT_EQ(header.age(), Header::kMaxAge);
  EXPECT_TRUE(header.is_forwarded());
  EXPECT_FALSE(header.is_copied());
  EXPECT_FALSE(header.restored().is_forwarded());
  EXPECT_EQ(Header::forwarding_to(16_GiB - 8).forwardee(8), 16_GiB - 8);
}

TEST(Layout, DescribesATypeAsData) {
  const TypeDescription& type = *describe(type_of<Node>());
  EXPECT_EQ(type.name, "tessera::test::Node");
  EXPECT_EQ(type.references.at(1).name, "tessera::test::Node::other");
  EXPECT_EQ(type.layout.reference_mask, 0b11U);
  EXPECT_EQ(type.layout.fixed_size, kReferenceBits == 32 ? 24U : 32U);
  EXPECT_EQ(describe(TypeId::none), nullptr);
}

}  // namespace
}  // namespace tessera::test
