#include <tessera/barriers/cards/card_barrier.hpp>
#include <tessera/runtime/world/world.hpp>
#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

class Cards : public testing::Test {
 protected:
  Cards() {
    marker.follow();
    ThreadLog::make_current(&log);
    CardMarker::make_current(&marker);
  }

  ~Cards() override {
    ThreadLog::make_current(nullptr);
    CardMarker::make_current(nullptr);
  }

  Address slot_on(std::size_t card) const { return start + card * CardTables::kCardSize + 16; }

  std::vector<std::size_t> dirty_in(std::span<const std::uint8_t> cards) const {
    std::vector<std::size_t> dirty;
    for (std::size_t i = 0; i < cards.size(); ++i) {
      if (cards[i] != CardTables::kClean) dirty.push_back(i);
    }
    return dirty;
  }

  RegionTable table{{.size = 1_MiB, .region_size = 64_KiB}};
  const Range heap = table.geometry().range();
  const Address start = heap.begin;
  const Ref near = ref_to(start + 32_KiB);
  const Ref far = ref_to(start + 128_KiB);
  LogBits bits{table.reserved(), {}};
  CardBarrier barrier{{table}};
  const CardTables& tables = *barrier.inline_cards();
  SatbQueue satb;
  std::atomic<Address> alarm = 1;
  ThreadLog log{barrier, alarm};
  CardMarker marker{log};
};

TEST_F(Cards, OnlyAStoreThatMayCrossRegionsDirtiesItsCard) {
  Ref expected = Ref::null;
  access::store(slot_at(slot_on(0)), near);
  access::store(slot_at(slot_on(1)), Ref::null);
  access::store(slot_at(slot_on(2)), far);
  access::exchange(slot_at(slot_on(4)), far);
  access::compare_exchange(slot_at(slot_on(6)), expected, far);
  access::fill({&slot_at(slot_on(9) - 32), (CardTables::kCardSize + 32) / sizeof(Ref)}, far);
  access::copy({&slot_at(slot_on(12)), 1}, &slot_at(slot_on(2)));
  EXPECT_THAT(dirty_in(tables.primary(heap)), testing::ElementsAre(2, 4, 6, 8, 9, 10, 12));
  EXPECT_EQ(barrier.slots().length(), 0U);
}

TEST_F(Cards, AThreadKeepsItsTableUntilItFollowsASwap) {
  barrier.swap_tables();
  access::store(slot_at(slot_on(1)), far);
  marker.follow();
  access::store(slot_at(slot_on(2)), far);
  EXPECT_THAT(dirty_in(tables.secondary(heap)), testing::ElementsAre(1));
  EXPECT_THAT(dirty_in(tables.primary(heap)), testing::ElementsAre(2));
}

TEST_F(Cards, MarkingHearsOfEveryUnmarkedValueThatAnOldSlotLoses) {
  Ref& old = slot_at(slot_on(0));
  Ref& young = slot_at(start + 64_KiB + 16);
  LogBits::set_unlogged(table.geometry().bounds(0));
  old = young = near;
  barrier.satb = &satb;
  const Ref marked = ref_to(start + 256_KiB);
  satb.filter = [&](Address object) { return object != target_of(marked); };
  access::store(young, far);
  access::store(old, far);
  access::fill({&old, 1}, Ref::null);
  access::store(old, marked);
  access::store(old, near);
  log.flush();
  EXPECT_THAT(satb.buffers.entries(),
              testing::ElementsAre(static_cast<Word>(near), static_cast<Word>(far)));

  while (!satb.has_backlog()) access::store(old, near);
  EXPECT_EQ(alarm.load(), 0U);
  EXPECT_TRUE(barrier.needs_collector());
}

const Setting kWithCards{.flags = "--barrier card", .workers = 2, .region_size = 64_KiB};

// The dead object's slot points to where young objects lie by the time that the card is scanned.
TEST(CardScanning, NeverReadsADeadNeighbour) {
  TestHeap t{kWithCards, 4_MiB, {.old_selection = "live-share"}};
  const Local dense{t.m, new_list(t.m, 500)};
  {
    const Local doomed{t.m, new_node(t.m, 0)};
    const Local filling{t.m, new_list(t.m, 2000)};
    dense->other = filling;
    const Local target{t.m, new_list(t.m, 10'000)};
    doomed->other = target;
    t.m.collect();
  }
  t.m.collect(Collection::concurrent);
  for (std::uint64_t round = 0; round < 3; ++round) {
    make_garbage(t.m, 256_KiB);
    const Local young{t.m, new_node(t.m, round)};
    dense->next->other = young;
    t.m.collect(Collection::young);
    EXPECT_EQ(t.last_pause().scanned_cards, 1U);
    EXPECT_EQ(t.last_pause().copied_bytes, record_size(sizeof(Node)));
    EXPECT_EQ(dense->next->other->value, round);
    dense->next->other = nullptr;
    t.m.collect(Collection::young);
  }
}

TEST(CardScanning, RefinementCleansWhatNoPauseNeedsAndDefersTheRest) {
  constexpr std::size_t kSlotsPerCard = CardTables::kCardSize / sizeof(Ref);
  TestHeap t{kWithCards, 4_MiB};
  const Local old{t.m, new_node(t.m, 1)};
  const Local slots{t.m, t.m.make_array<Field<Node>>(200 * kSlotsPerCard)};
  t.m.collect();
  const Local young{t.m, new_node(t.m, 2)};
  for (std::size_t card = 0; card < 200; ++card)
    slots[card * kSlotsPerCard] = card % 20 == 19 ? young.get() : old.get();
  World& world = t.heap;
  const auto& barrier = dynamic_cast<CardBarrier&>(world.barrier());
  sleep_until(t.m, "refinement to defer ten cards", [&] { return barrier.deferred_cards() == 10; });

  t.m.collect(Collection::young);
  EXPECT_EQ(t.last_pause().scanned_cards, 10U);
  EXPECT_EQ(t.last_pause().remembered_slots, 10U);
  EXPECT_EQ(slots[199 * kSlotsPerCard].get(), young.get());
}

TEST(CardScanning, ANeighboursStoresDoNotKeepAHumongousObject) {
  TestHeap t{kWithCards, 4_MiB};
  const Local slots{t.m, t.m.make_array<Field<Object>>(9)};
  t.m.collect();
  t.m.fill(slots, 0, 8, t.m.make_array<std::uint8_t>(64_KiB));
  for (int round = 0; round < 3; ++round) {
    slots[8] = new_node(t.m, 0);
    t.m.collect(Collection::young);
  }
  t.m.fill(slots, 0, 8, nullptr);
  t.m.collect(Collection::young);
  EXPECT_EQ(t.heap.regions()[RegionKind::humongous], 0U);
}

TEST(CardScanning, StoresAloneBringOnTheMixedPauses) {
  TestHeap t{kWithCards, 4_MiB};
  const Local slots{t.m, t.m.make_array<Field<Node>>(20'000)};
  const Local sparse{t.m, new_node(t.m, 7)};
  t.m.collect();
  t.start_cycle_held_at(CyclePoint::before_rebuild);
  t.heap.controls().release();
  wait_until(
      "a mixed pause", [&] { return t.count(PauseKind::mixed) != 0; },
      [&] { t.m.fill(slots, 0, slots->size(), sparse); });
  EXPECT_EQ(t.last_pause().cause, Cause::long_log);
  EXPECT_EQ(slots[19'999]->value, 7U);
}

TEST(BarrierOption, RefusesWhatCannotWork) {
  const auto error = [](const std::string& flags) {
    return message_of<ConfigurationError>([&] { TestHeap{{.flags = flags, .workers = 1}, 4_MiB}; });
  };
  EXPECT_THAT(error("--barrier cards"), HasSubstr("--barrier is field or card"));
  EXPECT_THAT(error("--barrier card --collector refcount"), HasSubstr("needs --barrier field"));
  EXPECT_THAT(error("--barrier card --collector generational --old-space sweep"),
              HasSubstr("needs --barrier field"));
  EXPECT_EQ(error("--barrier card --collector semispace"), "(nothing)");
}

}  // namespace
}  // namespace tessera::test
