// Arrays of Fields and structs inside an object, and arrays of structs.

#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

struct Item {
  std::uint32_t number;
  Field<Node> node;
  std::uint32_t again;
  using Traced = Fields<&Item::node>;
};

/// Its last slots are past the reach of a layout's mask.
struct Branch {
  Item first;
  Field<Node> children[2][40];
  std::array<Item, 3> items;
  using Traced = Fields<&Branch::first, &Branch::children, &Branch::items>;
};

Field<Node>& slot_of(Branch& branch, std::size_t i) {
  return i < 80   ? branch.children[i / 40][i % 40]
         : i < 83 ? branch.items.at(i - 80).node
                  : branch.first.node;
}

constexpr std::size_t kSlotsOfBranch = 84;

TEST(Structs, HaveANameForEachSlot) {
  const TypeDescription& type = *describe(type_of<Branch>());
  ASSERT_EQ(type.references.size(), kSlotsOfBranch);
  EXPECT_EQ(unqualified(type.references.front().name), "first.node");
  EXPECT_EQ(unqualified(type.references.at(43).name), "children[1][2]");
  EXPECT_EQ(unqualified(type.references.back().name), "items[2].node");
}

TEST_P(AnyCollector, FollowsTheSlotsOfInnerArraysAndStructs) {
  TestHeap t{GetParam(), 16_MiB};
  const Local branch{t.m, t.m.make<Branch>()};
  const Local branches{t.m, t.m.make_array<Branch>(5)};
  for (const Collection kind :
       {Collection::young, Collection::full, Collection::young, Collection::concurrent}) {
    for (std::size_t i = 0; i < kSlotsOfBranch; ++i) {
      slot_of(*branch, i) = new_node(t.m, i);
      slot_of(branches[i % 5], i) = new_node(t.m, 100 + i);
    }
    const Local copies{t.m, t.m.clone(branches)};
    t.m.collect(kind);
    for (std::size_t i = 0; i < kSlotsOfBranch; ++i) {
      ASSERT_EQ(slot_of(*branch, i)->value, i);
      ASSERT_EQ(slot_of(branches[i % 5], i)->value, 100 + i);
      ASSERT_EQ(slot_of(copies[i % 5], i), slot_of(branches[i % 5], i));
    }
  }
  slot_of(*branch, 3) = nullptr;
  const auto path = why_alive(t.m, branches[2].items[2].node);
  EXPECT_THAT(path->steps.back().field,
              testing::MatchesRegex("element 2, field .*Branch::items\\[2\\].node"));
}

// The arrays are small, a good part of a region, and several regions. Only the rebuild of the
// remembered sets can tell the mixed pauses of their slots.
TEST_P(Mixing, MixedPausesUpdateArraysOfStructs) {
  for (const std::size_t bytes : {1_KiB, region_size() / 3, 3 * region_size()}) {
    TestHeap t{GetParam(), 24_MiB};
    const std::size_t length = bytes / sizeof(Item);
    const Local arrays{t.m, t.m.make_array<Field<Array<Item>>>(60'000 / length + 1)};
    for (auto& array : arrays) array = t.m.make_array<Item>(length);
    t.m.collect();
    for (std::uint32_t number = 0; auto& array : arrays) {
      for (std::size_t i = 0; i < length; ++i) {
        array[i].node = new_node(t.m, ++number);
        array[i].number = array[i].again = number;
      }
    }
    t.m.collect();
    for (auto& array : arrays) {
      for (Item& item : array) item.node = item.number % 10 == 0 ? item.node.get() : nullptr;
    }
    t.m.collect(Collection::concurrent);

    EXPECT_GT(t.count(PauseKind::mixed) + t.count(PauseKind::flip), 0U);
    for (std::uint32_t number = 0; auto& array : arrays) {
      for (const Item& item : array) {
        ASSERT_EQ(item.again, ++number);
        ASSERT_EQ(item.node ? item.node->value : 0, number % 10 == 0 ? number : 0);
      }
    }
  }
}

// Zeroing a large array polls, and a pause that comes then must know the array's true size.
TEST_P(Reclaiming, APauseMayComeWhileAnArrayOfStructsIsZeroed) {
  TestHeap t{GetParam(), 16_MiB};
  std::atomic<int> pauses_left = scaled(60, 20);
  on_threads(t.heap, t.m, 2, [&](Mutator& m, unsigned thread) {
    for (; thread == 0 && pauses_left > 0; --pauses_left)
      m.collect(pauses_left % 4 == 0 ? Collection::full : Collection::young);
    for (std::size_t round = 0; pauses_left > 0; ++round) {
      const std::size_t bytes = round % 8 == 0 ? 2 * region_size() : region_size() / 3;
      const Local neighbour{m, new_node(m, round)};
      const Ptr array = m.make_array<Item>(bytes / sizeof(Item));
      ASSERT_TRUE(array[array.size() - 1].again == 0 && !array[array.size() - 1].node &&
                  neighbour->value == round);
    }
  });
}

TEST_P(AnyCollector, ALoopOverAHandleFillsEverySlotWhileObjectsMove) {
  TestHeap t{GetParam(), 16_MiB};
  const Local array{t.m, t.m.make_array<Field<Node>>(6)};
  const Local holder{t.m, t.m.make<Wrapper>(t.m.make_array<Field<Node>>(6))};
  const auto moving_node = [&](std::uint64_t value) {
    t.m.collect(value % 3 == 0 ? Collection::full : Collection::young);
    return new_node(t.m, value);
  };
  for (std::uint64_t value = 0; auto& slot : array) slot = moving_node(++value);
  for (std::uint64_t value = 0; auto& slot : holder->held.cast<Nodes>())
    slot = moving_node(++value);
  for (std::size_t i = 0; i < 6; ++i) {
    EXPECT_EQ(array[i]->value, i + 1);
    EXPECT_EQ(holder->held.cast<Nodes>()[i]->value, i + 1);
  }
}

// The array is old and its nodes are young, so a store that missed the barrier would lose one.
TEST_P(AnyCollector, TheStandardsAlgorithmsSwapAndSortReferences) {
  TestHeap t{GetParam(), 16_MiB};
  const Local nodes{t.m, t.m.make_array<Field<Node>>(300)};
  const auto by_value = [](Ptr<Node> a, Ptr<Node> b) { return a->value < b->value; };
  const std::array<std::function<void()>, 4> sorts{
      [&] { std::sort(nodes->begin(), nodes->end(), by_value); },
      [&] { std::partial_sort(nodes->begin(), nodes->end(), nodes->end(), by_value); },
      [&] { std::sort(nodes.begin(), nodes.end(), by_value); },
      [&] { std::ranges::sort(nodes, by_value); }};
  for (const auto& sort_them : sorts) {
    for (std::size_t i = 0; i < 300; ++i) {
      if (i == 150) t.m.collect();
      nodes[i] = new_node(t.m, i * 7 % 300);
    }
    sort_them();
    std::swap(nodes[0], nodes[299]);
    t.m.collect(Collection::young);
    swap(nodes[0], nodes[299]);
    Field<Node> outside = std::move(nodes[1]);
    outside = std::move(nodes[2]);
    ASSERT_EQ(outside->value, 2U);
    for (std::size_t i = 0; i < 300; ++i) ASSERT_EQ(nodes[i]->value, i);
  }
}

}  // namespace
}  // namespace tessera::test
