#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

struct Empty {};

struct Wide {
  Field<Node> first;
  std::array<std::uint64_t, 100> filling;
  Field<Object> last;
  using Traced = Fields<&Wide::first, &Wide::last>;
};

constexpr std::array kCollections{Collection::young, Collection::young, Collection::concurrent,
                                  Collection::full, Collection::young};

TEST_P(Reclaiming, KeepsWhatIsReachableAndNothingElse) {
  TestHeap t{GetParam(), 8_MiB};
  const Local local{t.m, new_list(t.m, 1000)};
  Global global{t.m, new_list(t.m, 500)};
  {
    const Local cycle{t.m, new_list(t.m, 2)};
    cycle->next->next = cycle;
  }
  for (const Collection collection : kCollections) {
    make_garbage(t.m, 300_KiB);
    t.m.collect(collection);
    ASSERT_TRUE(is_list(local, 1000));
    ASSERT_TRUE(is_list(global, 500));
  }
  EXPECT_EQ(t.live_bytes(), 1500 * record_size(sizeof(Node)));
  global = {};
  EXPECT_EQ(t.live_bytes(), 1000 * record_size(sizeof(Node)));
}

TEST_P(AnyCollector, TracesEveryShapeOfObject) {
  TestHeap t{GetParam(), 8_MiB};
  const Local wide{t.m, t.m.make<Wide>()};
  wide->first = new_node(t.m, 7);
  wide->last = t.m.make<Empty>();
  wide->filling.fill(0x1234'5678'1234'5678);
  const Local nothing{t.m, t.m.make_array<Field<Node>>(0)};
  const Ref small_integer{0x7fff'ffff};
  wide->first->other = Ptr<Node>::from_ref(small_integer);
  const Local copy{t.m, t.m.clone(wide)};
  for (const Collection collection : kCollections) {
    t.m.collect(collection);
    ASSERT_NE(copy.ref(), wide.ref());
    ASSERT_EQ(copy->first->value, 7U);
    ASSERT_EQ(copy->first->other.ref(), small_integer);
    ASSERT_TRUE(copy->last.is<Empty>() && copy->last == wide->last);
    ASSERT_THAT(copy->filling, testing::Each(0x1234'5678'1234'5678U));
    ASSERT_EQ(nothing->size(), 0U);
  }
}

TEST_P(Reclaiming, MakeKeepsItsArgumentsAcrossCollections) {
  TestHeap t{GetParam(), 8_MiB};
  for (int round = 0; round < 30; ++round) ASSERT_TRUE(is_list(new_list(t.m, 30'000), 30'000));
  EXPECT_GT(t.recorder.pauses().size(), 1U);
}

TEST_P(Reclaiming, NewArraysAreZeroInReusedMemory) {
  TestHeap t{GetParam(), 8_MiB};
  const std::size_t half = region_size() / 2;
  for (int round = 0; round < 8; ++round) {
    for (const std::size_t length :
         {0_KiB, 1_KiB / 1024, 5_KiB, half - 32, half, 2 * half - 16, 5 * half + 1}) {
      const Ptr bytes = t.m.make_array<std::uint8_t>(length);
      ASSERT_EQ(bytes->size(), length);
      ASSERT_TRUE(std::ranges::all_of(*bytes, [](std::uint8_t byte) { return byte == 0; }));
      std::ranges::fill(*bytes, 0xff);
    }
    t.m.collect(Collection::young);
  }
}

TEST_P(AnyCollector, BulkCopiesMayOverlapEitherWay) {
  constexpr std::size_t kLength = 50'000;  // several chunks
  TestHeap t{GetParam(), 16_MiB};
  const Local numbers{t.m, t.m.make_array<std::uint64_t>(kLength)};
  const Local nodes{t.m, t.m.make_array<Field<Node>>(kLength)};
  std::vector<std::uint64_t> model(kLength);
  for (std::size_t i = 0; i < kLength; ++i) nodes[i] = new_node(t.m, numbers[i] = model[i] = i);

  for (const auto& [to, from] : {std::pair{3U, 0U}, std::pair{1U, 9U}}) {
    std::memmove(&model[to], &model[from], (kLength - 10) * sizeof(std::uint64_t));
    t.m.copy(numbers, to, numbers, from, kLength - 10);
    t.m.copy(nodes, to, nodes, from, kLength - 10);
    t.m.collect(Collection::young);
  }
  std::fill_n(&model[100], 30'000, 5);
  t.m.fill(numbers, 100, 30'000, 5);
  t.m.fill(nodes, 100, 30'000, new_node(t.m, 5));
  const Local copy{t.m, t.m.clone(nodes)};
  t.m.fill(nodes, 0, kLength, nullptr);
  t.m.collect(Collection::young);
  for (std::size_t i = 0; i < kLength; ++i) {
    ASSERT_EQ(numbers[i], model[i]);
    ASSERT_EQ(copy[i]->value, model[i]);
  }
  EXPECT_THROW(t.m.copy(numbers, 1, numbers, 0, kLength), std::out_of_range);
  EXPECT_THROW(t.m.fill(nodes, 2, ~std::size_t{0}, nullptr), std::out_of_range);
}

TEST_P(Reclaiming, ThreadsBuildOneStackWithCompareExchange) {
  constexpr unsigned kThreads = 4;
  constexpr std::uint64_t kEach = 5000;
  TestHeap t{GetParam(), 8_MiB};
  const Global stack{t.m, new_node(t.m, 0)};
  on_threads(t.heap, t.m, kThreads, [&](Mutator& m, unsigned) {
    for (std::uint64_t i = 1; i <= kEach; ++i) {
      make_garbage(m, 1_KiB);
      const Ptr node = new_node(m, i);
      Ptr top = stack->next;
      do node->next = top;
      while (!stack->next.compare_exchange(top, node));
    }
  });
  std::uint64_t sum = 0;
  for (Ptr node = stack->next.exchange(nullptr); node; node = node->next) sum += node->value;
  EXPECT_EQ(sum, kThreads * kEach * (kEach + 1) / 2);
  EXPECT_GT(t.recorder.pauses().size(), 1U);
}

TEST_P(Reclaiming, BlockingLetsCollectionsGoAheadAndSurvivesAnException) {
  TestHeap t{GetParam(), 8_MiB};
  const Local list{t.m, new_list(t.m, 100)};
  on_threads(t.heap, t.m, 1, [](Mutator& m, unsigned) { m.collect(); });
  EXPECT_EQ(t.m.blocking([] { return 42; }), 42);
  EXPECT_THROW(t.m.blocking([] { throw std::logic_error{"from inside"}; }), std::logic_error);
  EXPECT_EQ(t.count(PauseKind::full), 1U);
  EXPECT_TRUE(is_list(list, 100));
}

TEST_P(Reclaiming, AThreadThatIsNotAttachedMayDestroyGlobals) {
  TestHeap t{GetParam(), 8_MiB};
  std::vector<Global<Node>> roots;
  roots.reserve(2000);
  for (std::uint64_t i = 0; i < 2000; ++i) roots.emplace_back(t.m, new_node(t.m, i));
  std::jthread destroyer{[&] { roots.resize(1); }};
  t.m.collect(Collection::young);
  join(t.m, "the Globals to be destroyed", destroyer);
  EXPECT_EQ(t.live_bytes(), record_size(sizeof(Node)));
}

TEST_P(Reclaiming, HeapsInOneProcessAreIndependent) {
  TestHeap outer{GetParam(), 8_MiB};
  const Local kept{outer.m, new_list(outer.m, 100)};
  const auto use_own_heap = [] {
    TestHeap inner{GetParam(), 8_MiB};
    const Local list{inner.m, new_list(inner.m, 5000)};
    make_garbage(inner.m, 12_MiB);
    inner.m.collect(Collection::concurrent);
    EXPECT_TRUE(is_list(list, 5000));
  };
  outer.m.blocking([&] {
    const std::jthread other{use_own_heap};
    use_own_heap();
  });
  EXPECT_TRUE(outer.recorder.pauses().empty());
  kept->other = new_node(outer.m, 9);
  outer.m.collect();
  EXPECT_TRUE(is_list(kept, 100));
}

TEST_P(Reclaiming, ManyThreadsRunInAFewRegions) {
  constexpr auto kThreads = static_cast<unsigned>(scaled(256, 32));
  TestHeap t{GetParam(), 24 * region_size()};
  on_threads(t.heap, t.m, kThreads, [](Mutator& m, unsigned) {
    const Local list{m, new_list(m, 20)};
    for (int round = 0; round < 4; ++round) {
      make_garbage(m, 32_KiB);
      m.blocking([] { std::this_thread::yield(); });
    }
    EXPECT_TRUE(is_list(list, 20));
  });
}

}  // namespace
}  // namespace tessera::test
