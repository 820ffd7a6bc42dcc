// References, constants and finalizers at awkward moments of a marking cycle.

#include <tessera/tests/support/life_cycle.hpp>

namespace tessera::test {
namespace {

/// Runs `work` over and over on other threads while this one runs some whole cycles.
void during_cycles(TestHeap& t, int cycles, const std::function<void(Mutator&, unsigned)>& work) {
  std::atomic<bool> is_done = false;
  std::atomic<unsigned> begun = 0;
  on_threads(t.heap, t.m, 3, [&](Mutator& m, unsigned thread) {
    if (thread == 0) {
      // Quick cycles could otherwise be over before the others have done anything.
      sleep_until(m, "both other threads to begin their work", [&] { return begun == 2; });
      for (int i = 0; i < cycles; ++i) m.collect(Collection::concurrent);
      is_done = true;
      return;
    }
    ++begun;
    do {
      work(m, thread);
      m.poll();
    } while (!is_done);
  });
}

TEST_P(Concurrent, ATargetReadJustBeforeMarkingEndsSurvivesWithItsChildren) {
  TestHeap t{GetParam(), 8_MiB};
  const Local weak{t.m, t.m.make<Weak<Node>>(new_list(t.m, 5000))};
  const Local key{t.m, t.m.make<Weak<Node>>(new_node(t.m, 0))};
  const Local value{t.m, t.m.make<Weak<Node>>(new_list(t.m, 3))};
  const Local ephemeron{t.m, t.m.make<Ephemeron<Node, Node>>(key->get(), value->get())};
  promote_targets(t, {weak, key, value});
  t.start_cycle_held_at(CyclePoint::before_remark);
  const Local target{t.m, weak->get()};
  const Local held_key{t.m, key->get()};
  t.finish_cycle();
  EXPECT_TRUE(is_list(target, 5000) && weak->refers_to(target));
  EXPECT_TRUE(is_list(ephemeron->value(), 3));
}

TEST_P(Reclaiming, MarkingEndsThoughThreadsReadWeakReferencesNonstop) {
  constexpr std::size_t kCount = 500;
  TestHeap t{GetParam(), 8_MiB};
  const Global weak{t.m, t.m.make_array<Field<Weak<Node>>>(kCount)};
  during_cycles(t, 10, [&](Mutator& m, unsigned thread) {
    for (std::size_t i = thread % 2; i < kCount; i += 2) {
      const Local target{m, weak[i] ? weak[i]->get() : nullptr};
      if (!target) weak[i] = m.make<Weak<Node>>(new_list(m, 3));
      m.poll();
      ASSERT_TRUE(!target || is_list(target, 3));
    }
  });
}

TEST_P(Concurrent, AReferenceThatOnlyItsQueueHoldsArrivesIntact) {
  TestHeap t{GetParam(), 8_MiB};
  const Local queue{t.m, t.m.make<ReferenceQueue>()};
  t.m.collect();
  std::uint64_t hash = 0;
  {
    const Local weak{t.m, t.m.make<Weak<Node>>(new_node(t.m, 1), queue)};
    hash = identity_hash(weak);
    t.start_cycle_held_at(CyclePoint::before_marking);  // the same pause clears and queues it
  }
  t.finish_cycle();
  t.run_cycle_on_everything();
  EXPECT_EQ(identity_hash(queue->poll()), hash);
}

TEST_P(Concurrent, OldTargetsOfYoungWeakReferencesDieWithinTwoCycles) {
  TestHeap t{GetParam(), 8_MiB};
  Local target{t.m, new_list(t.m, 3)};
  t.start_cycle_held_at(CyclePoint::before_marking);
  const Local weak{t.m, t.m.make<Weak<Node>>(target)};
  target = nullptr;
  for (const CyclePoint point :
       {CyclePoint::before_remark, CyclePoint::before_clearing, CyclePoint::before_rebuild}) {
    t.m.collect(Collection::young);
    t.advance_cycle_to(point);
  }
  t.finish_cycle();
  t.start_cycle_held_at(CyclePoint::before_marking);
  t.m.collect(Collection::young);
  t.finish_cycle();
  EXPECT_FALSE(weak->get());
}

TEST_P(Reclaiming, ThreadsInternDropAndInternAgainDuringMarking) {
  constexpr std::size_t kTexts = 200;
  TestHeap t{GetParam(), 8_MiB};
  const Global shared{t.m, t.m.make_array<Field<String>>(kTexts)};
  during_cycles(t, 10, [&](Mutator& m, unsigned thread) {
    for (std::size_t i = 0; i < kTexts; ++i) {
      const Local before{m, shared[i]};
      const Ptr string = intern(m, std::to_string(i));
      ASSERT_EQ(to_string(string), std::to_string(i));
      ASSERT_TRUE(!before || before == string);
      shared[i] = (i + thread) % 3 == 0 ? string : nullptr;
    }
    m.collect(Collection::young);
  });
}

TEST_P(Concurrent, WhileClearingOnlyTheWeakestReferencesYieldWhatAFinalizerHolds) {
  for (const bool is_abandoned : {false, true}) {
    TestHeap t{GetParam(), 8_MiB};
    const Local weak{t.m, t.m.make<Weak<String>>(intern(t.m, "held by a finalizer"))};
    const Local queue{t.m, t.m.make<ReferenceQueue>()};
    const Local queued{t.m, t.m.make<Weak<Node>>(new_node(t.m, 1), queue)};
    new_mortal(t.m, weak->get(), [](Mutator&, Ptr<Mortal>) {});
    const std::uint64_t hash = identity_hash(weak->get());
    t.heap.controls().force_promotion_in_place(true);
    t.start_cycle_held_at(CyclePoint::before_clearing);

    EXPECT_FALSE(weak->get());
    queued->clear();  // too late to keep it out of its queue
    const Local string{t.m, intern(t.m, "held by a finalizer")};
    EXPECT_EQ(identity_hash(string), hash);
    const Local newer{t.m, t.m.make<Weak<String>>(string)};
    EXPECT_TRUE(newer->get() == string);
    if (is_abandoned) t.m.collect();
    t.finish_cycle();
    EXPECT_FALSE(weak->get()) << "it was seen as null, and must not come back";
    EXPECT_TRUE(newer->get() == string && queue->poll() == queued);
    EXPECT_EQ(t.heap.finalizers().queued, 1U);
  }
}

TEST_P(Concurrent, WhileClearingInspectionSkipsWhatIsDoomed) {
  TestHeap t{GetParam(), 8_MiB, {.soft_ms_per_mib = 0}};
  const Local soft{t.m, t.m.make<Soft<Instance>>(new_instance(t.m, define_plugin(t.m)))};
  t.m.collect(Collection::young);
  t.start_cycle_held_at(CyclePoint::before_clearing);
  ASSERT_TRUE(soft->refers_to(nullptr));
  EXPECT_EQ(std::ranges::count(live_histogram(t.m), "Plugin", &HistogramRow::type), 0);
}

TEST_P(Reclaiming, ThreadsFillASoftCacheDuringMarkingWithPinsHeld) {
  TestHeap t{GetParam(), 48 * region_size()};
  const std::size_t page_size = region_size() / 8;
  during_cycles(t, 3, [&](Mutator& m, unsigned) {
    const Pin pin{m, new_node(m, 1)};
    const Local cache{m, m.make_array<Field<Soft<Bytes>>>(600)};
    for (std::size_t i = 0; i < cache->size(); ++i)
      cache[i] = m.make<Soft<Bytes>>(m.make_array<std::uint8_t>(page_size));
    EXPECT_EQ(pin.address()->value, 1U);
  });

  const Local soft{t.m, t.m.make<Soft<Node>>(new_node(t.m, 1))};
  const Pin pin{t.m, new_node(t.m, 1)};
  if (GetParam().collector.marks_concurrently) {
    t.finish_cycle();
    t.start_cycle_held_at(CyclePoint::before_remark);
  }
  const auto asked_at = Clock::now();
  EXPECT_THROW(t.m.make_array<std::uint8_t>(47 * region_size()), OutOfMemory);
  EXPECT_EQ(t.last_pause().kind, PauseKind::full);
  EXPECT_GT(t.last_pause().start, asked_at);
  EXPECT_FALSE(soft->get());
}

}  // namespace
}  // namespace tessera::test
