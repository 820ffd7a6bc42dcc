#include <tessera/runtime/containers.hpp>
#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

using namespace std::chrono_literals;

struct Shelves {
  Field<Vector<Field<Node>>> nodes;
  Field<HashMap<std::uint64_t, Field<Node>>> by_value;
  using Traced = Fields<&Shelves::nodes, &Shelves::by_value>;
};

TEST_P(AnyCollector, ContainersInFieldsGrowPastARegionAndAreSorted) {
  constexpr std::uint64_t kCount = scaled(40'001, 9'001);
  TestHeap t{GetParam(), 32_MiB, {.young_size = 1_MiB}};
  const Local shelves{t.m, t.m.make<Shelves>()};
  shelves->nodes = t.m.make<Vector<Field<Node>>>();
  shelves->by_value = t.m.make<HashMap<std::uint64_t, Field<Node>>>();
  for (std::uint64_t i = 0; i < kCount; ++i) {
    const Local node{t.m, new_node(t.m, i * 1000 % kCount)};
    shelves->nodes.push_back(t.m, node);
    shelves->by_value.insert_or_assign(t.m, node->value, node);
  }
  t.m.collect(Collection::start_marking);
  sort(t.m, shelves->nodes, [](Ptr<Node> a, Ptr<Node> b) { return a->value < b->value; });
  t.m.collect(Collection::finish_cycle);
  std::uint64_t expected = 0;
  for (const auto& node : shelves->nodes) {
    if (expected % 4096 == 0) t.m.collect(Collection::young);
    ASSERT_EQ(node->value, expected);
    ASSERT_TRUE(shelves->by_value.at(expected++) == node);
  }
  EXPECT_EQ(expected, kCount);
}

struct Seat {
  Field<Node> node;
  int row;
  using Traced = Fields<&Seat::node>;
};

TEST_P(Tracing, WhatLeavesAContainerIsNotKeptByIt) {
  TestHeap t{GetParam(), 16_MiB};
  const Local seats{t.m, t.m.make<Vector<Seat>>()};
  const Local deque{t.m, t.m.make<Deque<Field<Node>>>()};
  const Local map{t.m, t.m.make<IdentityMap<Field<Node>, Field<Node>>>()};
  Local node{t.m, new_node(t.m, 1)};
  const Local weak{t.m, t.m.make<Weak<Node>>(node)};
  seats.emplace_back(t.m).node = node;
  seats.back().row = 7;
  deque.push_front(t.m, node);
  map.insert_or_assign(t.m, node, node);
  seats.pop_back();
  deque.pop_back();
  map.erase(map.begin());
  node = nullptr;
  t.m.collect();
  EXPECT_FALSE(weak->get());
  EXPECT_EQ(seats.emplace_back(t.m).row, 0);
}

TEST_P(Tracing, AWeakMapKeepsAValueOnlyWhileItsKeyLives) {
  TestHeap t{GetParam(), 16_MiB};
  const Local map{t.m, t.m.make<WeakMap<Node, Wrapper>>()};
  const Local keys{t.m, t.m.make_array<Field<Node>>(200)};
  for (std::uint64_t value = 0; auto& key : keys) {
    key = new_node(t.m, value++);
    EXPECT_TRUE(map.insert_or_assign(t.m, key, t.m.make<Wrapper>()));
    EXPECT_FALSE(map.insert_or_assign(t.m, key, t.m.make<Wrapper>(key)));
  }
  EXPECT_EQ(map.erase(keys[0]), 1U);
  for (std::size_t i = 1; i < 200; i += 2) keys[i] = nullptr;
  t.m.collect();
  EXPECT_EQ(map.size(t.m), 99U);
  EXPECT_FALSE(map.contains(keys[0]));
  EXPECT_THROW(map.at(keys[0]), std::out_of_range);
  std::size_t visited = 0;
  map.for_each(t.m, [&](const Local<Node>& key, const Local<Wrapper>& value) {
    if (visited++ == 0) t.m.collect();
    EXPECT_TRUE(value->held == keys[key->value] && map.at(key) == value);
  });
  EXPECT_EQ(visited, 99U);
}

TEST_P(AnyCollector, ABlockingQueueHandsEachItemOverOnceAndInOrder) {
  constexpr std::uint64_t kEach = scaled(1500, 300);
  TestHeap t{GetParam(), 16_MiB, {.young_size = 64_KiB}};
  const Global queue{t.m, t.m.make<BlockingQueue<Field<Node>>>(2U)};
  std::atomic<unsigned> producers = 3;
  std::vector<std::atomic<int>> received(3 * kEach);
  on_threads(t.heap, t.m, 6, [&](Mutator& m, unsigned thread) {
    if (thread < 3) {
      for (std::uint64_t i = 0; i < kEach; ++i)
        ASSERT_TRUE(queue.push(m, new_node(m, thread * kEach + i)));
      if (--producers == 0) queue.close(m);
      return;
    }
    for (std::array<std::uint64_t, 3> least{}; const auto node = queue.pop(m);) {
      const std::uint64_t value = (*node)->value;
      EXPECT_GE(value, std::exchange(least.at(value / kEach), value));
      ++received[value];
    }
  });
  EXPECT_TRUE(std::ranges::all_of(received, [](int times) { return times == 1; }));
}

TEST_P(AnyCollector, StringsAreMadeFromStringsThatMove) {
  TestHeap t{GetParam(), 32_MiB, {.young_size = 4_KiB}};
  const Local words{t.m, t.m.make<Vector<Field<String>>>()};
  std::string expected;
  for (int i = 0; i < 200; ++i) {
    const Local word{t.m, concat(t.m, "w", -i, '.', 0.5, true)};
    words.push_back(t.m, format(t.m, "{:>16}|{:02x}", word, 255U));
    words.push_back(t.m, concat(t.m, substr(t.m, word, 0, 1), word));
    const std::string text = "w" + std::to_string(-i) + ".0.5true";
    expected.append(16 - text.size(), ' ').append(text).append("|ff, w").append(text).append(", ");
  }
  words.push_back(t.m, nullptr);
  const Local all{t.m, join(t.m, words, ", ")};
  EXPECT_EQ(all.view(), expected);
  const std::string long_text(300_KiB, 'x');
  EXPECT_TRUE(concat(t.m, all, long_text, all).view() == expected + long_text + expected);
}

TEST_P(AnyCollector, NativeTextBecomesAStringWhileTheOtherArgumentsMove) {
  TestHeap t{GetParam(), 32_MiB, {.young_size = 4_KiB}};
  const Local map{t.m, t.m.make<IdentityMap<Field<Node>, Field<String>>>()};
  const Local texts{t.m, t.m.make<Deque<Field<String>>>()};
  for (std::size_t i = 0; i < 100; ++i) {
    map.insert_or_assign(t.m, new_node(t.m, i), std::string(i, 'x'));
    texts.get().push_back(t.m, std::string(i, 'x'));
  }
  for (const auto& [node, text] : map) {
    EXPECT_EQ(text.view(), std::string(node->value, 'x'));
    EXPECT_EQ(text.view(), texts[node->value].view());
  }
  EXPECT_EQ(map.size(), 100U);
}

class Containers : public testing::Test {
 protected:
  Heap heap{{.size = 8_MiB}};
  Mutator m{heap};
};

TEST_F(Containers, RefuseWhatIsNotThere) {
  const Local numbers{m, m.make<Vector<int>>()};
  const Local set{m, m.make<HashSet<Field<String>>>()};
  const Local map{m, m.make<HashMap<int, int>>()};
  const Local text{m, new_string(m, "abc")};
  EXPECT_THROW(numbers.at(0), std::out_of_range);
  EXPECT_THROW(numbers.erase(m, numbers.end()), std::out_of_range);
  EXPECT_THROW(map.at(1), std::out_of_range);
  EXPECT_THROW(m.clone(map), std::invalid_argument);
  EXPECT_THROW(set.insert(m, nullptr), std::invalid_argument);
  EXPECT_EQ(message_of<std::out_of_range>([&] { substr(m, text, 4); }),
            "index 4 is out of range for a size of 3");
  EXPECT_THAT(message_of<std::invalid_argument>([&] { format(m, "{} {}", 1); }),
              HasSubstr("\"{} {}\""));
  ++map.try_emplace(m, 1).first->second;
  EXPECT_EQ(map.at(1), 1);
}

TEST_F(Containers, AreWholeAfterOutOfMemory) {
  const Local numbers{m, m.make<Vector<std::size_t>>()};
  const Local map{m, m.make<HashMap<std::size_t, std::size_t>>()};
  EXPECT_THROW(for (;;) map.insert_or_assign(m, map.size(), map.size()), OutOfMemory);
  EXPECT_THROW(for (;;) numbers.push_back(m, numbers.size()), OutOfMemory);
  EXPECT_GT(map.size(), 10'000U);
  for (std::size_t i = 0; i < map.size(); ++i) ASSERT_EQ(map.at(i), i);
  for (std::size_t i = 0; i < numbers.size(); ++i) ASSERT_EQ(numbers[i], i);
}

TEST_F(Containers, AQueueTimesOutAndDrainsWhenClosed) {
  const Local queue{m, m.make<BlockingQueue<int>>(1U)};
  EXPECT_EQ(queue.pop(m, 1ms), std::nullopt);
  EXPECT_TRUE(queue.push(m, 5));
  EXPECT_FALSE(queue.push(m, 6, 0s));
  queue.close(m);
  EXPECT_EQ(queue.size(m), 1U);
  EXPECT_EQ(queue.pop(m), 5);
  EXPECT_FALSE(queue.push(m, 7));
  EXPECT_EQ(queue.pop(m), std::nullopt);
}

// A comparison asks for a pause, once among the short runs and once in the last merge.
TEST_F(Containers, ASortLetsAPauseGoAhead) {
  constexpr std::size_t kCount = 100'000;
  const Local numbers{m, m.make_array<std::size_t>(kCount)};
  for (std::size_t i = 0; i < kCount; ++i) numbers[i] = i * 7919 % kCount;
  std::vector<std::jthread> askers;
  std::size_t comparisons = 0;
  std::size_t while_asked = 0;
  sort(m, numbers, [&](std::size_t a, std::size_t b) {
    ++comparisons;
    if (comparisons == 1 || comparisons == 16 * kCount) {
      askers.emplace_back([&] { Mutator{heap}.collect(); });
      while (!m.state().is_asked()) std::this_thread::yield();
    }
    if (m.state().is_asked()) ++while_asked;
    return a < b;
  });
  EXPECT_EQ(askers.size(), 2U);
  m.blocking([&] { askers.clear(); });
  EXPECT_LT(while_asked, kCount / 5);
  EXPECT_TRUE(std::ranges::is_sorted(numbers));
}

}  // namespace
}  // namespace tessera::test
