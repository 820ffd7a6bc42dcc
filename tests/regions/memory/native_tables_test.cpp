// The native memory behind Globals, identity hashes and finalizers.

#include <tessera/experiments/run/native_memory.hpp>
#include <tessera/runtime/world/world.hpp>
#include <tessera/tests/support/life_cycle.hpp>

namespace tessera::test {
namespace {

std::size_t table_bytes(World& world) { return world.regions().native_tables().bytes(); }

struct Finalized {
  int unused;
  static void finalize(Mutator& /*m*/, Ptr<Finalized> /*self*/) {}
};

/// Each burst takes 10 MiB or more while it lasts. A sanitizer's malloc has no count to look at.
template <class Burst>
void expect_all_given_back(Burst burst) {
  Heap heap;
  Mutator m{heap};
  const auto before = experiments::native_bytes();
  burst(m, scaled(400'000, 40'000));
  for (int i = 0; i < 2; ++i) {
    m.collect();
    await_finalizers(m);
  }
  EXPECT_LT(table_bytes(heap), 64_KiB);
  if (before) {
    EXPECT_LT(*experiments::native_bytes(), *before + 2_MiB);
  }
}

TEST(NativeTables, ShrinkAfterABurstOfGlobalsOrPins) {
  for (const RootKind kind : {RootKind::handle, RootKind::pin}) {
    expect_all_given_back([&](Mutator& m, std::size_t count) {
      std::vector<Global<Node>> all;
      const Local node{m, new_node(m, 0)};
      while (all.size() < count) all.emplace_back(m, node, kind);
    });
  }
}

TEST(NativeTables, ShrinkAfterABurstOfFinalizersCleanupsAndHashes) {
  expect_all_given_back([](Mutator& m, std::size_t count) {
    const Local all{m, m.make_array<Field<Finalized>>(count)};
    for (std::size_t i = 0; i < count; ++i) {
      all[i] = m.make<Finalized>();
      identity_hash(all[i]);
      if (i % 4 == 0) register_cleanup(m, all[i], [](Mutator&) {});
    }
  });
}

TEST(NativeTables, GlobalsInTheBlocksThatStayAreStillRoots) {
  Heap heap{{.size = 8_MiB, .verify = true}};
  Mutator m{heap};
  std::vector<Global<Node>> all;
  while (all.size() < 10'000) all.emplace_back(m, new_node(m, all.size()));
  const std::size_t before = table_bytes(heap);
  std::erase_if(all, [](const Global<Node>& root) { return root->value % 1000 != 0; });
  m.collect(Collection::young);
  EXPECT_LT(table_bytes(heap), before / 2);
  m.collect(Collection::young);
  for (std::size_t i = 0; i < all.size(); ++i) EXPECT_EQ(all[i]->value, 1000 * i);
}

constexpr std::size_t kBoundOfTables = 8_MiB;
constexpr std::size_t kMostWithTables = kBoundOfTables + NativeTables::kAllowance;

TEST(NativeTables, CountAgainstTheBoundAndEndInAnErrorThatSaysSo) {
  Heap heap{{.size = kBoundOfTables}};
  Mutator m{heap};
  std::vector<Global<Node>> roots;
  while (table_bytes(heap) < NativeTables::kAllowance) roots.emplace_back(m);
  Local<Node> list{m};
  const auto hash_a_growing_list = [&] {
    for (;;) identity_hash(list = m.make<Node>(list));
  };
  EXPECT_THAT(message_of<OutOfMemory>(hash_a_growing_list), HasSubstr("identity hashes"));
  EXPECT_LE(heap.memory().used + table_bytes(heap), kMostWithTables + 1_MiB);

  list = nullptr;
  roots.clear();
  m.collect();
  EXPECT_NO_THROW(m.make_array<std::uint8_t>(kBoundOfTables * 3 / 4));
}

TEST(NativeTables, AProgramThatNeverAllocatesIsStoppedToo) {
  Heap heap{{.size = kBoundOfTables}};
  Mutator m{heap};
  std::vector<Global<Node>> roots;
  const auto add_roots = [&] {
    while (table_bytes(heap) < 2 * kMostWithTables) roots.emplace_back(m);
  };
  EXPECT_THAT(message_of<OutOfMemory>(add_roots), HasSubstr("Globals"));
}

}  // namespace
}  // namespace tessera::test
