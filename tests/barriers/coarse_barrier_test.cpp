#include <tessera/barriers/coarse_barrier.hpp>
#include <tessera/regions/bump_space.hpp>
#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

struct Finder final : CoarseBarrier {
  using CoarseBarrier::CoarseBarrier;
  using CoarseBarrier::object_of;
  void before_store(ThreadLog& /*log*/, Ref& /*slot*/, Ref /*value*/) override {}
};

/// An old region of arrays, whose lengths are 1, 2, 3 and so on.
class ObjectStarts : public testing::Test {
 protected:
  ObjectStarts() {
    const TypeId type = type_of<Nodes>();
    for (Word length = 1; length <= 100; ++length) {
      const std::size_t size = Nodes::size_for(length);
      const Address array = arrays.emplace_back(space.take({size, size}).begin);
      header_at(array) = Header{type};
      array_length(array) = length;
    }
  }

  RegionTable table{{.size = 1_MiB, .region_size = 64_KiB}};
  BumpSpace space{table, RegionKind::old};
  std::vector<Address> arrays;
};

TEST_F(ObjectStarts, EverySlotLeadsToItsObject) {
  Finder barrier{{table}};
  for (const Address array : arrays) {
    for_each_slot(array_slots(array),
                  [&](Address slot) { ASSERT_EQ(barrier.object_of(slot_at(slot)), array); });
  }
}

TEST_F(ObjectStarts, NoDeadObjectIsReadOnceTheMarksAreAdopted) {
  Finder barrier{{table}};
  const MarkBitmap marks{table.reserved(), {}};
  marks.mark(arrays.back());
  barrier.adopt_marks(0, marks);
  array_length(arrays.front()) = 1'000'000;
  EXPECT_EQ(barrier.object_of(slot_at(array_slots(arrays.back()).begin)), arrays.back());
}

TEST_F(ObjectStarts, ALongWalkIsSpreadOverSeveralStores) {
  while (!space.take({kAlignment, kAlignment}, {.bytes = 48_KiB}).empty())
    header_at(table[0].objects.end - kAlignment) = Header{TypeId::filler_word};
  const Address far = space.take({Nodes::size_for(1), Nodes::size_for(1)}).begin;
  header_at(far) = Header{type_of<Nodes>()};
  array_length(far) = 1;
  Finder barrier{{table}};
  EXPECT_EQ(barrier.object_of(slot_at(array_slots(far).begin)), 0U);
  EXPECT_EQ(barrier.object_of(slot_at(array_slots(far).begin)), far);
}

TEST_F(ObjectStarts, ARegionThatMutatorsMayBeFillingIsNotWalked) {
  Finder barrier{{table, true}};
  EXPECT_EQ(barrier.object_of(slot_at(array_slots(arrays.back()).begin)), 0U);
}

}  // namespace

}  // namespace tessera::test
