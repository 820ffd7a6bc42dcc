#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <tessera/runtime/options/cpu_limits.hpp>
#include <tessera/tests/support/life_cycle.hpp>

namespace tessera::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

class TracedRule : public Rule {
 protected:
  explicit TracedRule(Duration patience = 1h)
      : Rule{{.finalizer_timeout = patience, .trace_finalization = true}} {}

  std::vector<FinalizerEvent> history_of(std::uint64_t object) const {
    std::vector<FinalizerEvent> events;
    for (const FinalizerRecord& record : t.recorder.finalizers()) {
      if (record.object == object) events.push_back(record.event);
    }
    return events;
  }
};

/// A slow machine can make any finalizer look stuck to this one, so it is only for those that are.
class StuckRule : public TracedRule {
 protected:
  StuckRule() : TracedRule{50ms} {}
};

TESSERA_RUN_RULES(TracedRule);
TESSERA_RUN_RULES(StuckRule);

int own_niceness() { return getpriority(PRIO_PROCESS, static_cast<id_t>(gettid())); }

TEST_P(TracedRule, Rule18TheTransitionsAreEvents) {
  using enum FinalizerEvent;
  Global<Mortal> saved{m};
  const auto lucky =
      identity_hash(new_mortal(m, nullptr, [&](Mutator&, Ptr<Mortal> self) { saved = self; }));
  const auto plain = identity_hash(new_mortal(m, nullptr, [](Mutator&, Ptr<Mortal>) {}));
  collect_and_finalize();
  collect();
  EXPECT_THAT(history_of(plain), ElementsAre(recoverable, finalized, unreachable));
  // A count may come from a dead cycle, so only a trace can tell that an object lives again.
  GetParam().setting.collector.counts_references ? m.collect() : collect();
  saved = nullptr;
  collect();
  EXPECT_THAT(history_of(lucky), ElementsAre(recoverable, finalized, resurrected, unreachable));
}

TEST_P(Rule, Rule19ADeadObjectJoinsTheFQueueWithAllThatItRefersTo) {
  new_list(m, 100);
  collect();
  EXPECT_EQ(t.live_bytes(), 0U) << "objects without finalizers leave nothing behind";

  std::atomic<int> intact = 0;
  Local mortal{m, new_mortal(m, new_list(m, 1000), [&](Mutator& own, Ptr<Mortal> self) {
                 const Local rooted{own, self};
                 own.collect();
                 intact += is_list(rooted->held.cast<Node>(), 1000);
               })};
  collect();
  EXPECT_EQ(t.heap.finalizers().queued, 0U);
  m.clone(mortal);
  mortal = nullptr;
  collect_and_finalize();
  EXPECT_EQ(intact, 2) << "a clone has the finalizer too";
}

TEST_P(Rule, Rule20OneThreadOfLowPriorityRunsFinalizersAndAnotherItsPauses) {
  struct Witness : Listener {
    void on_pause(const PauseRecord& /*pause*/) override {
      most_nice = std::max(most_nice.load(), own_niceness());
    }
    std::atomic<int> most_nice = -20;
  } witness;
  t.heap.events().add(witness);
  std::set<std::thread::id> threads;
  for (int i = 0; i < 2; ++i) {
    new_mortal(m, nullptr, [&](Mutator& own, Ptr<Mortal>) {
      threads.insert(std::this_thread::get_id());
      EXPECT_EQ(own_niceness(), 19);
      EXPECT_FALSE(wait_for_finalizers(own));
      make_garbage(own, 10_MiB);  // while every other thread is blocked
    });
  }
  collect_and_finalize();
  t.heap.events().remove(witness);
  EXPECT_EQ(threads.size(), 1U);
  EXPECT_GT(t.recorder.pauses().size(), 2U);
  EXPECT_EQ(witness.most_nice, own_niceness());
}

TEST_P(Rule, Rule21And22AnObjectIsResurrectedOnceAndThenFreed) {
  Global<Mortal> saved{m};
  std::atomic<int> runs = 0;
  const WeakHandle watched{m, new_mortal(m, new_list(m, 3), [&](Mutator&, Ptr<Mortal> self) {
                             ++runs;
                             saved = self;
                           })};
  collect_and_finalize();
  collect_and_finalize();
  EXPECT_TRUE(is_list(saved->held.cast<Node>(), 3));
  saved = nullptr;
  collect_and_finalize();
  EXPECT_EQ(runs, 1);
  EXPECT_FALSE(saved || watched.get());
}

TEST_P(Rule, Rule22CyclesAreFinalizedAndAnExceptionStopsNothing) {
  const auto fail = [](Mutator&, Ptr<Mortal>) { throw std::runtime_error{"from a finalizer"}; };
  {
    const Local first{m, new_mortal(m, nullptr, fail)};
    first->held = new_mortal(m, new_mortal(m, first, fail), [](Mutator&, Ptr<Mortal>) {});
  }
  collect_and_finalize();
  EXPECT_EQ(t.heap.finalizers().run, 3U);
  EXPECT_EQ(t.heap.finalizers().threw, 2U);
}

struct Heavy {
  Field<Bytes> ballast;
  using Traced = Fields<&Heavy::ballast>;
  static void finalize(Mutator& m, Ptr<Heavy> /*self*/) {
    m.blocking([] { std::this_thread::sleep_for(20us); });
  }
};

TEST_P(StuckRule, Rule23AStuckFinalizerIsNamedAndDelaysNoCollection) {
  const Gate gate;
  new_mortal(m, nullptr, gate.action());
  collect();
  gate.await_arrival(m);
  collect();
  EXPECT_FALSE(wait_for_finalizers(m, 1ms));
  const auto is_report =
      testing::AllOf(testing::Field(&FinalizerRecord::event, FinalizerEvent::stuck),
                     testing::Field(&FinalizerRecord::type, "tessera::test::Mortal"));
  sleep_until(m, "the report of the stuck finalizer", [&] {
    return testing::Value(t.recorder.finalizers(), testing::Contains(is_report));
  });

  const std::string error = message_of<OutOfMemory>([&] {
    for (;;) m.make<Heavy>(m.make_array<std::uint8_t>(1_MiB));
  });
  EXPECT_THAT(error, HasSubstr("the F-Queue is stuck: the finalizer of \"tessera::test::Mortal\""));
  gate.open();
  await_finalizers(m);
  m.make_array<std::uint8_t>(2_MiB);
}

TEST_P(Reclaiming, Rule23ThreadsThatOutrunTheFinalizerAreSlowedAndTheRunEnds) {
  constexpr std::size_t kEach = scaled(2500, 1200);
  TestHeap t{GetParam(), 8_MiB, {.finalizer_timeout = 1h}};  // nobody waits for a stuck one
  std::optional<Gate> gate{std::in_place};
  new_mortal(t.m, nullptr, gate->action());
  t.m.collect();
  gate->await_arrival(t.m);
  for (int i = 0; i < 5000; ++i) t.m.make<Heavy>();
  t.m.collect();
  t.m.make<Heavy>();
  EXPECT_THAT(t.recorder.stalls(),
              testing::Contains(testing::Field(&StallRecord::kind, StallKind::finalizer_backlog)));
  gate.reset();

  on_threads(t.heap, t.m, 4, [](Mutator& m, unsigned) {
    for (std::size_t i = 0; i < kEach; ++i) m.make<Heavy>(m.make_array<std::uint8_t>(1500));
  });
  t.m.collect();
  await_finalizers(t.m);
  EXPECT_EQ(t.heap.finalizers().run, 5002 + 4 * kEach);
}

TEST_P(Rule, Rule24ACleanupActionRunsOnceAfterTheDeath) {
  Global<Mortal> saved{m};
  WeakHandle<Mortal> watched{
      m, new_mortal(m, nullptr, [&](Mutator&, Ptr<Mortal> self) { saved = self; })};
  std::atomic<int> runs = 0;
  register_cleanup(m, watched.get(), [&](Mutator&) { runs += watched.get() ? 100 : 1; });
  collect_and_finalize();
  collect_and_finalize();
  EXPECT_EQ(runs, 0);
  saved = nullptr;
  collect_and_finalize();
  collect_and_finalize();
  EXPECT_EQ(runs, 1);
}

struct Phoenix {
  static void finalize(Mutator& m, Ptr<Phoenix> /*self*/) {
    m.make<Phoenix>();
    m.collect();
  }
};

TEST_P(Reclaiming, AHeapEndsPromptlyThoughEachFinalizerMakesAnother) {
  TestHeap t{GetParam(), 8_MiB};
  const Local survivor{t.m, t.m.make<Phoenix>()};
  t.m.make<Phoenix>();
  t.m.collect();
  sleep_until(t.m, "four finalizers to run", [&] { return t.heap.finalizers().run > 3; });
  t.m.blocking([&] {
    const Deadline deadline{"the finalizers to stop"};
    t.heap.stop_finalizers();
  });
  EXPECT_EQ(t.heap.finalizers().skipped, 2U);
  EXPECT_EQ(t.recorder.finalizers().back().waiting, 2U);

  for (int i = 0; i < 100; ++i)
    t.m.make<Heavy>(t.m.make_array<std::uint8_t>(200_KiB));  // still freed

  t.m.blocking([] {
    TestHeap destroyed{GetParam(), 8_MiB};
    destroyed.m.make<Phoenix>();
    destroyed.m.collect();
  });
}

/// Fills every core with the heap's own threads while a finalizer is inside the heap, and pauses.
bool pauses_end_with_a_starved_finalizer(const Setting& setting, const std::string& priority) {
  constexpr uid_t kNobody = 65534;
  if (geteuid() == 0 && setresuid(kNobody, kNobody, kNobody) != 0) return false;
  TestHeap t{unrefined(setting), 8_MiB, {.finalizer_priority = priority}};
  std::atomic<bool> is_low = false;
  std::atomic<int> stage = 0;
  new_mortal(t.m, nullptr, [&](Mutator& m, Ptr<Mortal>) {
    is_low = priority == "idle" ? sched_getscheduler(0) == SCHED_IDLE : own_niceness() == 19;
    stage = 1;
    wait_until(
        "the pauses beside busy threads to end", [&] { return stage == 2; }, [&] { m.poll(); });
    // As if load from outside kept it from its core: it is the last to answer the next stop.
    stage = 3;
    wait_until_asked();
    m.poll();
  });
  t.m.collect();
  sleep_until(t.m, "the finalizer to begin", [&] { return stage == 1; });
  std::atomic<bool> is_done = false;
  on_threads(t.heap, t.m, available_cores() + 1, [&](Mutator& m, unsigned thread) {
    for (int i = 0; thread == 0 && i < 20; ++i) m.collect(Collection::young);
    if (thread == 0) is_done = true;
    wait_until("twenty pauses", [&] { return is_done.load(); }, [&] { m.poll(); });
  });
  stage = 2;
  sleep_until(t.m, "the finalizer to stop polling", [&] { return stage == 3; });
  t.m.collect();
  return is_low && t.last_pause().last_thread == "finalizer";
}

TEST_P(Reclaiming, WithoutRootAFinalizerInTheHeapHoldsUpNoPauseForLong) {
  for (const char* priority : {"nice", "idle"}) {
    EXPECT_EXIT(std::_Exit(pauses_end_with_a_starved_finalizer(GetParam(), priority) ? 0 : 1),
                testing::ExitedWithCode(0), "");
  }
}

}  // namespace
}  // namespace tessera::test
