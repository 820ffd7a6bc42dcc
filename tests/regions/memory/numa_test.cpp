// Where regions and buffers lie, on made-up machines.

#include <set>

#include <sys/mman.h>

#include <tessera/regions/bump_space.hpp>
#include <tessera/regions/mark_bitmap.hpp>
#include <tessera/tests/support/fixtures.hpp>
#include <tessera/tests/support/mock_topology.hpp>

namespace tessera::test {
namespace {

HeapMemoryOptions on_machine(MockTopology& machine, std::size_t size = 32_MiB) {
  return {.size = size, .region_size = 64_KiB, .topology = &machine};
}

TEST(Numa, ARegionIsLocalAsLongAsThatLeavesALongRunFree) {
  MockTopology machine{4, 8};
  RegionTable table{on_machine(machine)};
  const auto node_of_next = [&] {
    return machine.rule_for(
        pointer_to(table.geometry().start_of(*table.take(RegionKind::eden, 0))));
  };
  MockTopology::cpu = 7;
  for (int i = 0; i < 64; ++i) ASSERT_EQ(node_of_next(), 6);
  EXPECT_EQ(table.take(RegionKind::eden, 0, RegionTable::Where::lowest), 0U);
  while (table.count(RegionKind::free) > 256) node_of_next();
  EXPECT_FALSE(table.take_humongous(7_MiB, 0).empty());
  while (table.count(RegionKind::free) != 0) ASSERT_GE(node_of_next(), 0);
}

TEST(Numa, NoArenaServesTwoNodes) {
  for (const std::size_t size : {16_MiB, 24_MiB, 512_MiB}) {
    MockTopology machine{4, 64};
    const RegionTable table{on_machine(machine, size)};
    const Placement& placement = table.placement();
    std::map<std::size_t, std::size_t> node_by_arena;
    for (MockTopology::cpu = 0; MockTopology::cpu < 64; ++MockTopology::cpu) {
      EXPECT_LT(placement.current_arena(), placement.arenas());
      const std::size_t node = placement.current_node();
      EXPECT_EQ(node, MockTopology::cpu % 4);
      EXPECT_EQ(node_by_arena.emplace(placement.current_arena(), node).first->second, node);
    }
    EXPECT_EQ(node_by_arena.size(), size == 512_MiB ? 64U : 4U);
  }
}

TEST(Numa, TheOptionChoosesTheRuleForTheHeapAndItsTables) {
  const auto rules = [](const char* mode, std::size_t size, int nodes) {
    MockTopology machine{nodes, 4};
    Heap heap{{.size = size, .numa = mode, .topology = &machine}};
    Mutator m{heap};
    const Ptr node = new_node(m, 1);
    const auto* const slot = reinterpret_cast<const Ref*>(&node->next);
    return std::pair{machine.rule_for(slot), machine.rule_for(LogBits::entry_pointer(slot))};
  };
  constexpr int kInterleaved = MockTopology::kInterleaved;
  EXPECT_EQ(rules("local", 16_MiB, 2), std::pair(0, kInterleaved));
  EXPECT_EQ(rules("local", 2_MiB, 2), std::pair(kInterleaved, kInterleaved)) << "too small";
  EXPECT_EQ(rules("interleave", 16_MiB, 2), std::pair(kInterleaved, kInterleaved));
  EXPECT_EQ(rules("off", 16_MiB, 2).first, MockTopology::kOnFirstTouch);
  EXPECT_EQ(rules("local", 16_MiB, 1).first, MockTopology::kNoRule);
  EXPECT_THAT(message_of<ConfigurationError>([] { Heap{{.numa = "near"}}; }),
              HasSubstr(R"(--numa is local, interleave or off, not "near")"));
}

TEST(Numa, APauseSaysWhatWasAllocatedAndCopiedAcrossNodes) {
  // The list is made on the first node, and copied by a thread on `copier`.
  const auto pause_with = [](const char* mode, unsigned copier, int nodes = 2) {
    MockTopology machine{nodes, 4};
    Heap heap{{.size = 64_MiB,
               .region_size = 128_KiB,
               .collector = "generational",
               .gc_workers = 1,
               .numa = mode,
               .topology = &machine}};
    const Recorder recorder{heap.events()};
    Mutator m{heap};
    const Local list{m, new_list(m, 20000)};
    MockTopology::cpu = copier;
    m.collect(Collection::young);
    return recorder.pauses().back();
  };
  const PauseRecord near = pause_with("local", 0);
  EXPECT_TRUE(near.counts_crossings);
  EXPECT_EQ(near.allocated_across_nodes_bytes + near.copied_across_nodes_bytes, 0U);
  const PauseRecord far = pause_with("local", 1);
  EXPECT_EQ(far.allocated_across_nodes_bytes, 0U);
  EXPECT_EQ(far.copied_across_nodes_bytes, far.copied_bytes);
  const PauseRecord spread = pause_with("interleave", 0, 4);
  EXPECT_EQ(spread.allocated_across_nodes_bytes, spread.allocated_bytes / 4 * 3);
  EXPECT_EQ(spread.copied_across_nodes_bytes, spread.copied_bytes / 4 * 3);
  EXPECT_FALSE(pause_with("off", 0).counts_crossings);
  EXPECT_FALSE(pause_with("local", 0, 1).counts_crossings);
}

TEST(Numa, ANodeWithNoCpuGetsNoneOfTheHeap) {
  MockTopology machine{4, 2};
  RegionTable table{on_machine(machine)};
  std::set<int> nodes;
  for (RegionIndex i = 0; i < table.geometry().count(); ++i)
    nodes.insert(machine.rule_for(pointer_to(table.geometry().start_of(i))));
  EXPECT_THAT(nodes, testing::ElementsAre(0, 2));
  const MarkBitmap marks{table.reserved(), table.table_backing()};
  EXPECT_THAT(machine.interleaved_nodes, testing::ElementsAre(0, 2));
}

TEST(Numa, AHeapThatGrowsPlacesEachExtentAsItTakesIt) {
  MockTopology machine{2, 2};
  HeapMemoryOptions options = on_machine(machine, 64_MiB);
  options.initial_size = 32_MiB;
  RegionTable table{options};
  MockTopology::cpu = 1;
  for (int i = 0; i < 128; ++i) {
    const Address start = table.geometry().start_of(*table.take(RegionKind::eden, 0));
    ASSERT_EQ(machine.rule_for(pointer_to(start)), 2);
  }
}

TEST(HugePages, AreUsedOnlyWhereTheySuitTheHeap) {
  const auto uses = [](std::size_t page, std::size_t size, std::size_t initial_size) {
    MockTopology machine{1, 1};
    machine.huge_page = page;
    return HeapMemory{{size, initial_size, 1_MiB, false, false, Numa::local, &machine}}
        .uses_huge_pages();
  };
  EXPECT_TRUE(uses(2_MiB, 8_MiB, 0));
  EXPECT_TRUE(uses(2_MiB, 1_GiB, 32_MiB));
  EXPECT_TRUE(uses(32_MiB, 1_GiB, 0));
  EXPECT_FALSE(uses(32_MiB, 1_GiB, 32_MiB)) << "it would shrink by less than a page";
  EXPECT_FALSE(uses(512_MiB, 1_GiB, 0)) << "its first object would cost half of it";
  EXPECT_FALSE(uses(0, 1_GiB, 0));
}

TEST(HugePages, TheFirstWriteToARareTableWaitsForNone) {
  RegionTable regions{{.size = 1_GiB, .region_size = 1_MiB}};
  const Mapping table{8_MiB, Mapping::Access::none};
  const Commitment commitment{table.bytes(), regions.rare_table_backing()};
  table.bytes()[4_MiB] = std::byte{1};
  std::vector<unsigned char> pages(8_MiB / page_size());
  ASSERT_EQ(mincore(table.bytes().data(), 8_MiB, pages.data()), 0);
  EXPECT_EQ(std::ranges::count_if(pages, [](unsigned char page) { return (page & 1) != 0; }), 1);
}

TEST(Numa, ObjectsAreMadeAndCopiedOnTheNodeOfTheThreadThatDoesIt) {
  MockTopology machine{2, 4};
  Heap heap{{.size = 32_MiB, .gc_workers = 1, .verify = true, .topology = &machine}};
  Mutator m{heap};
  Global<Node> list{m};
  on_threads(heap, m, 1, [&](Mutator& own, unsigned) {
    MockTopology::cpu = 3;
    list = new_list(own, 20'000);
  });
  const auto nodes_of_list = [&] {
    std::set<int> nodes;
    for (Ptr<Node> node = list; node; node = node->next) nodes.insert(machine.rule_for(&*node));
    return nodes;
  };
  EXPECT_THAT(nodes_of_list(), testing::ElementsAre(2));
  m.collect(Collection::young);
  EXPECT_THAT(nodes_of_list(), testing::ElementsAre(0));
}

TEST(Numa, ThisMachineHasANodeForEveryCpu) {
  const Topology& machine = Topology::of_this_machine();
  const std::vector<int> nodes = machine.node_of_each_cpu();
  EXPECT_LT(machine.current_cpu(), nodes.size());
  for (const int node : nodes) EXPECT_THAT(machine.nodes(), testing::Contains(node));
}

TEST(BumpSpace, CoresFillTheirOwnRegionsAndShareOnlyAtTheEnd) {
  MockTopology machine{1, 2};
  RegionTable table{on_machine(machine)};
  BumpSpace space{table, RegionKind::eden};
  const auto region_for = [&](unsigned cpu) {
    MockTopology::cpu = cpu;
    const Range buffer = space.take({15_KiB, 15_KiB}, {.bytes = 128_KiB});
    return buffer.empty() ? -1 : static_cast<int>(table.geometry().index_of(buffer.begin));
  };
  EXPECT_EQ(region_for(0), 0);
  for (int buffer = 0; buffer < 4; ++buffer) EXPECT_EQ(region_for(1), 1);
  for (int buffer = 0; buffer < 3; ++buffer) EXPECT_EQ(region_for(1), 0);
  EXPECT_EQ(region_for(0), -1);
}

TEST(BumpSpace, ThreadsOnManyCoresGetAllOfTheHeapAndNoByteTwice) {
  MockTopology machine{2, 6};
  RegionTable table{on_machine(machine)};
  BumpSpace space{table, RegionKind::eden};
  std::array<std::vector<Range>, 8> taken;
  std::vector<std::jthread> threads;
  threads.reserve(taken.size());
  for (unsigned i = 0; i < taken.size(); ++i) {
    threads.emplace_back([&, i] {
      MockTopology::cpu = i % 6;
      for (std::size_t round = 1;; ++round) {
        Range range = round % 64 == 0 ? table.take_humongous(100_KiB, 0) : Range{};
        if (range.empty()) range = space.take({8, 4_KiB + 8 * i});
        if (range.empty()) return;
        taken[i].push_back(range);
      }
    });
  }
  threads.clear();

  std::map<Address, Address> ends;
  for (const auto& ranges : taken) {
    for (const Range range : ranges) ASSERT_TRUE(ends.emplace(range.begin, range.end).second);
  }
  Address last_end = 0;
  for (const auto& [begin, end] : ends) ASSERT_LE(std::exchange(last_end, end), begin);
  EXPECT_EQ(table.count(RegionKind::free), 0U);
  EXPECT_EQ(space.used_bytes(), table.count(RegionKind::eden) * (64_KiB - kAlignment));
}

TEST(Reservation, ALargeRegionIsAlignedToItsSize) {
  const Reservation before{4_MiB};
  const RegionTable table{{.size = 512_MiB, .region_size = 64_MiB}};
  EXPECT_EQ(table.geometry().range().begin % 64_MiB, 0U);
  EXPECT_LE(table.geometry().range().end, table.reserved().end);
}

}  // namespace
}  // namespace tessera::test
