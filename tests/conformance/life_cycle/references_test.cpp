#include <numeric>
#include <random>

#include <tessera/runtime/references/soft_policy.hpp>
#include <tessera/tests/support/life_cycle.hpp>

namespace tessera::test {
namespace {

using namespace std::chrono_literals;

/// Soft references stay only if they were used since the collection before.
class ImpatientRule : public Rule {
 protected:
  ImpatientRule() : Rule{{.soft_ms_per_mib = 0}} {}
};

TESSERA_RUN_RULES(ImpatientRule);

TEST_P(Rule, Rule09AnObjectHasTheStrengthOfItsBestPath) {
  const Local both{m, m.make<Weak<Node>>(new_list(m, 3))};
  const Local soft{m, m.make<Soft<Node>>(both->get())};
  const Ptr weak_link = m.make<Weak<Node>>(new_list(m, 3));
  const Local soft_then_weak{m, m.make<Soft<Weak<Node>>>(weak_link)};
  const Ptr soft_link = m.make<Soft<Node>>(new_list(m, 3));
  const Local weak_then_soft{m, m.make<Weak<Soft<Node>>>(soft_link)};
  const WeakHandle behind_weak{m, weak_then_soft->get()->get()};
  collect();
  EXPECT_TRUE(is_list(both->get(), 3));
  EXPECT_FALSE(soft_then_weak->get()->get());
  EXPECT_FALSE(weak_then_soft->get());
  EXPECT_FALSE(behind_weak.get());
}

TEST_P(Rule, Rule10AllFinalizableObjectsAreChosenBeforeAnyIsTraced) {
  std::atomic<int> finalized = 0;
  const Gate gate;
  new_mortal(m, nullptr, gate.action());
  collect();
  gate.await_arrival(m);

  const auto count = [&](Mutator&, Ptr<Mortal>) { ++finalized; };
  const Local weak{m, m.make<Weak<Node>>(new_list(m, 3))};
  const WeakHandle handle{m, weak->get()};
  const Local queue{m, m.make<ReferenceQueue>()};
  const Local phantom{m, m.make<Phantom<Node>>(weak->get(), queue)};
  new_mortal(m, new_mortal(m, weak->get(), count), count);
  collect();
  EXPECT_EQ(t.heap.finalizers().queued, 3U) << "the inner one is reachable from the outer";
  EXPECT_FALSE(weak->get());
  EXPECT_TRUE(is_list(handle.get(), 3));
  EXPECT_FALSE(queue->poll());
  gate.open();
  await_finalizers(m);
  EXPECT_EQ(finalized, 2);
}

TEST_P(Rule, Rule11SoftReferencesStayWhileMemoryIsPlentifulAndAllGoBeforeAnError) {
  const Local soft{m, m.make<Soft<Node>>(new_list(m, 3))};
  collect_whole_heap();
  collect_whole_heap();
  EXPECT_TRUE(is_list(soft->get(), 3));
  Local<ReferenceArray<Object>> hoard{m};
  const auto fill_heap = [&] {
    for (;;) {
      soft->get();
      const Local more{m, m.make_array<Field<Object>>(2)};
      more[0] = hoard;
      more[1] = m.make_array<std::uint8_t>(1_MiB);
      hoard = more;
    }
  };
  EXPECT_THROW(fill_heap(), OutOfMemory);
  EXPECT_FALSE(soft->get());
}

TEST(SoftPolicy, Rule11TheLeastRecentlyUsedGoFirst) {
  constexpr double kMiB = 1 << 20;
  constexpr std::uint64_t kSecond = 1'000'000;
  SoftPolicy policy{100 * kMiB, 1000};
  policy.tick(500 * kSecond);
  policy.tick(900 * kSecond);  // a reference in constant use since then still says 500
  policy.after_trace(60 * kMiB, 1);
  EXPECT_EQ(policy.cutoff(), 440 * kSecond) << "a second for each free MiB";
  policy.after_trace(20 * kMiB, 490 * kSecond);
  EXPECT_EQ(policy.cutoff(), 495 * kSecond) << "the older half, when memory is scarce";
}

TEST_P(Reclaiming, Rule11ACacheUnderPressureKeepsWhatIsInUse) {
  constexpr std::size_t kPages = 3000;
  TestHeap t{GetParam(), 8_MiB};
  const Local cache{t.m, t.m.make_array<Field<Soft<Bytes>>>(kPages)};
  for (std::size_t i = 0; i < kPages; ++i) {
    cache[i] = t.m.make<Soft<Bytes>>(t.m.make_array<std::uint8_t>(3_KiB));
    if (i % 100 == 0) t.m.collect(Collection::concurrent);
    ASSERT_TRUE(cache[0]->get()) << i;
  }
  EXPECT_FALSE(cache[1]->get());
  EXPECT_TRUE(cache[kPages - 1]->get());
}

TEST_P(ImpatientRule, Rule12SoftAndWeakReferencesAreClearedInOneStep) {
  constexpr std::size_t kCount = 2000;
  const Global weak{m, m.make_array<Field<Weak<Node>>>(kCount)};
  Global<Soft<Node>> soft{m};
  {
    const Local target{m, new_node(m, 1)};
    for (std::size_t i = 0; i < kCount; ++i) weak[i] = m.make<Weak<Node>>(target);
    soft = m.make<Soft<Node>>(target);
  }
  on_threads(t.heap, m, 2, [&](Mutator& own, unsigned thread) {
    if (thread == 0) {
      own.collect(GetParam().collection);
      return own.collect(Collection::concurrent);
    }
    std::size_t next = 0;
    const auto sees_cleared = [&] { return weak[(next += 7) % kCount]->refers_to(nullptr); };
    wait_until("a weak reference to be cleared", sees_cleared, [&] { own.poll(); });
    EXPECT_TRUE(soft->refers_to(nullptr));
    for (std::size_t i = 0; i < kCount; ++i) ASSERT_FALSE(weak[i]->get());
  });
}

TEST_P(Rule, Rule13AWeakReferenceIsNullBeforeTheFinalizerAndStaysSo) {
  Global<Mortal> saved{m};
  Global<Weak<Mortal>> weak{m};
  std::atomic<int> nulls = 0;
  {
    const Local mortal{m, new_mortal(m, nullptr, [&](Mutator&, Ptr<Mortal> self) {
                         nulls = int{!weak->get()} + int{!self->held.cast<Weak<Mortal>>()->get()};
                         saved = self;
                       })};
    weak = m.make<Weak<Mortal>>(mortal);
    mortal->held = m.make<Weak<Mortal>>(mortal);
  }
  collect_and_finalize();
  EXPECT_EQ(nulls, 2) << "also the one that only the dying object holds";
  collect();
  EXPECT_TRUE(saved && !weak->get());
}

template <class R>
concept YieldsItsTarget = requires(R& reference) { reference.get(); };
static_assert(YieldsItsTarget<Weak<Node>> && !YieldsItsTarget<Phantom<Node>>);

TEST_P(Rule, Rule14APhantomIsQueuedOnlyOnceItsTargetIsFinalizedAndDead) {
  Global<Mortal> saved{m};
  const Local queue{m, m.make<ReferenceQueue>()};
  const Ptr mortal = new_mortal(m, nullptr, [&](Mutator&, Ptr<Mortal> self) { saved = self; });
  const Local phantom{m, m.make<Phantom<Mortal>>(mortal, queue)};
  collect_and_finalize();
  collect();
  EXPECT_FALSE(queue->poll());
  EXPECT_TRUE(saved && phantom->refers_to(saved));
  saved = nullptr;
  collect();
  EXPECT_TRUE(queue->poll() == phantom);
  EXPECT_TRUE(phantom->refers_to(nullptr));
}

/// A reference with a field of its own, as a weak map's entry has.
struct Labelled : Weak<Node> {
  using Base = Weak<Node>;
  Labelled(Ptr<Node> target, Ptr<ReferenceQueue> queue, Ptr<Node> own)
      : Base{target, queue}, label{own} {}

  Field<Node> label;
  using Traced = Fields<&Labelled::label>;
};

TEST_P(Rule, Rule15AReferenceIsQueuedAtMostOnceAndOnlyWhileReachable) {
  const Local queue{m, m.make<ReferenceQueue>()};
  const Local kept{m, new_node(m, 1)};
  const Local label{m, new_list(m, 3)};
  const Local due{m, m.make<Labelled>(new_node(m, 2), queue, label)};
  const Local cleared{m, m.make<Weak<Node>>(new_node(m, 3), queue)};
  const Local by_hand{m, m.make<Weak<Node>>(kept, queue)};
  const Local without_queue{m, m.make<Weak<Node>>(new_node(m, 4))};
  m.make<Weak<Node>>(new_node(m, 5), queue);

  cleared->clear();
  EXPECT_TRUE(by_hand->enqueue());
  EXPECT_FALSE(by_hand->get());
  EXPECT_FALSE(by_hand->enqueue());
  EXPECT_TRUE(queue->poll() == by_hand);
  collect();
  EXPECT_FALSE(without_queue->enqueue());
  EXPECT_FALSE(due->enqueue());
  EXPECT_TRUE(is_list(queue->poll().cast<Labelled>()->label, 3));
  collect();
  EXPECT_FALSE(wait_for_reference(m, queue, 1ms));
  EXPECT_THROW(m.clone(due), std::invalid_argument);
}

TEST_P(Rule, Rule15AWaitEndsWhenAReferenceArrives) {
  const Global queue{m, m.make<ReferenceQueue>()};
  const Global weak{m, m.make<Weak<Node>>(new_node(m, 1), queue)};
  on_threads(t.heap, m, 2, [&](Mutator& own, unsigned thread) {
    if (thread == 0) return own.collect(GetParam().collection);
    const Deadline deadline{"the reference to arrive in its queue"};
    const Ptr arrived = wait_for_reference(own, queue, Duration::max());
    EXPECT_TRUE(arrived == weak);
  });
}

TEST_P(Concurrent, Rule16DuringMarkingOnlyGetKeepsTheTarget) {
  TestHeap t{GetParam(), 8_MiB};
  const Local read{t.m, t.m.make<Weak<Node>>(new_list(t.m, 3))};
  const Local compared{t.m, t.m.make<Weak<Node>>(new_list(t.m, 3))};
  const Local cleared{t.m, t.m.make<Weak<Node>>(new_list(t.m, 3))};
  const WeakHandle behind_cleared{t.m, cleared->get()};
  promote_targets(t, {read, compared, cleared});
  t.start_cycle_held_at(CyclePoint::before_marking);
  EXPECT_TRUE(read->get());
  EXPECT_FALSE(compared->refers_to(nullptr));
  cleared->clear();

  t.advance_cycle_to(CyclePoint::before_clearing);
  const Local target{t.m, read->get()};
  for (int when = 0; when < 2; ++when) {  // before the slots are cleared, and after
    EXPECT_TRUE(is_list(target, 3) && read->refers_to(target));
    EXPECT_FALSE(compared->get());
    EXPECT_FALSE(behind_cleared.get());
    t.finish_cycle();
  }
}

using Link = Ephemeron<Node, Node>;

TEST_P(Rule, Rule17AnEphemeronKeepsItsValueOnlyForAKeyReachedAnotherWay) {
  Local key{m, new_node(m, 1)};
  const Ptr value = m.make<Node>(key, nullptr, 2U);  // points back to its key
  const Local ephemeron{m, m.make<Link>(key, value)};
  const WeakHandle watched{m, ephemeron->value()};
  collect();
  EXPECT_TRUE(ephemeron->key() == key && ephemeron->value()->value == 2);
  key = nullptr;
  collect();
  EXPECT_FALSE(ephemeron->key() || ephemeron->value() || watched.get());
}

TEST_P(Rule, Rule17ChainsOfEphemeronsResolveInAnyOrder) {
  // A tracer that went round the whole list for each link would need 10^9 steps here.
  constexpr std::size_t kLength = scaled(40'000, 3000);
  const auto seed = std::random_device{}();
  SCOPED_TRACE("seed " + std::to_string(seed));
  std::vector<std::size_t> places(kLength);
  std::iota(places.begin(), places.end(), 0);
  std::ranges::shuffle(places, std::mt19937{seed});

  const Local links{m, m.make_array<Field<Link>>(kLength)};
  Local first{m, new_node(m, 0)};
  {
    Local key{m, first};
    for (std::size_t i = 0; i < kLength; ++i) {
      const Local value{m, new_node(m, i + 1)};
      links[places[i]] = m.make<Link>(key, value);
      key = value;
    }
  }
  collect();
  for (std::size_t i = 0; i < kLength; ++i) ASSERT_EQ(links[places[i]]->value()->value, i + 1);
  first = links[places[kLength / 2]]->key();
  collect_whole_heap();
  for (std::size_t i = 0; i < kLength; ++i)
    ASSERT_EQ(static_cast<bool>(links[places[i]]->value()), i >= kLength / 2);
}

struct Cell {
  Field<Object> soft;
  std::uint64_t place;
  using Traced = Fields<&Cell::soft>;
};

TEST_P(ImpatientRule, AChainOfSoftAndStrongLinksIsNullOrRightAtEachLink) {
  constexpr std::size_t kLength = 2000;
  Local<Cell> head{m};
  const Local middle{m, m.make_array<Field<Cell>>(kLength / 100)};
  for (std::size_t i = 0; i < kLength; ++i) {
    head = m.make<Cell>(m.make<Soft<Cell>>(head), i);
    if (i % 100 == 0) middle[i / 100] = head;
  }
  const auto length_from = [](Ptr<Cell> cell) {
    std::size_t length = 0;
    for (const std::uint64_t top = cell->place; cell; cell = cell->soft.cast<Soft<Cell>>()->get()) {
      EXPECT_EQ(cell->place, top - length++);
    }
    return length;
  };
  EXPECT_EQ(length_from(head), kLength);
  collect();
  length_from(head);
  collect_whole_heap();
  collect_whole_heap();
  for (const Field<Cell>& cell : *middle) EXPECT_EQ(length_from(cell), 1U);
}

TEST_P(Rule, AWeakReferenceThatOnlyAResurrectedObjectHoldsIsNullOrValid) {
  Global<Mortal> saved{m};
  const Local alive{m, new_list(m, 3)};
  {
    const Local pair{m, m.make_array<Field<Weak<Node>>>(2)};
    pair[0] = m.make<Weak<Node>>(alive);
    pair[1] = m.make<Weak<Node>>(new_list(m, 3));
    new_mortal(m, pair, [&](Mutator&, Ptr<Mortal> self) { saved = self; });
  }
  collect_and_finalize();
  collect_whole_heap();
  const Ptr pair = saved->held.cast<ReferenceArray<Weak<Node>>>();
  EXPECT_TRUE(pair[0]->get() == alive);
  EXPECT_FALSE(pair[1]->get());
}

}  // namespace
}  // namespace tessera::test
