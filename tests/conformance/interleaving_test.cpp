// Races that chance hardly ever finds, each forced by acting at a thread's nth race_point().

#include <tessera/regions/race_points.hpp>
#include <tessera/runtime/references/references.hpp>
#include <tessera/tests/support/life_cycle.hpp>

namespace tessera::test {
namespace {

/// Runs `work`, and `intruder` at the nth racy point that this thread passes in it. False if there
/// were not so many.
bool interleave(unsigned nth, const std::function<void()>& work, std::function<void()> intruder) {
  static thread_local std::function<void()> pending;
  static thread_local unsigned points_left = 0;
  pending = std::move(intruder);
  points_left = nth;
  on_race_point = [] {
    if (pending && points_left-- == 0) std::exchange(pending, {})();
  };
  work();
  on_race_point = nullptr;
  return !std::exchange(pending, {});
}

TEST_P(Concurrent, ASecondStoreInsideTheBarrierDoesNotHideTheOldValue) {
  for (const unsigned nth : {0U, 1U}) {
    TestHeap t{GetParam(), 8_MiB};
    const Local holder{t.m, new_list(t.m, 4)};
    t.start_cycle_held_at(CyclePoint::before_marking);
    const Local taken{t.m, holder->next};
    const Local other{t.m, new_node(t.m, 9)};
    ASSERT_TRUE(interleave(nth, [&] { holder->next = nullptr; }, [&] { holder->next = other; }));
    t.finish_cycle();
    EXPECT_TRUE(is_list(taken, 3));
  }
}

TEST_P(Counting, ASecondStoreInsideTheBarrierIsNotCountedTwice) {
  for (const unsigned nth : {0U, 1U}) {
    TestHeap t{GetParam(), 8_MiB};
    const Local holder{t.m, new_list(t.m, 4)};
    holder->other = holder->next;
    t.m.collect(Collection::young);
    ASSERT_TRUE(interleave(nth, [&] { holder->next = nullptr; }, [&] { holder->next = nullptr; }));
    t.m.collect(Collection::young);
    EXPECT_TRUE(is_list(holder->other, 3));
  }
}

TEST_P(Concurrent, AGetThatClearingOvertakesStillGivesNull) {
  for (const bool is_finalizable : {false, true}) {
    for (const unsigned nth : {0U, 1U}) {
      TestHeap t{unrefined(GetParam()), 8_MiB};
      Local<Object> target{t.m, new_node(t.m, 1)};
      if (is_finalizable) new_mortal(t.m, target, [](Mutator&, Ptr<Mortal>) {});
      const Local weak{t.m, t.m.make<Weak<Object>>(target)};
      target = nullptr;
      t.heap.controls().force_promotion_in_place(true);
      t.start_cycle_held_at(CyclePoint::before_clearing);
      // The cycle goes as far as it can without this thread.
      const auto let_cycle_run = [&] {
        t.heap.controls().release();
        wait_until_asked();
      };
      ASSERT_TRUE(interleave(nth, [&] { EXPECT_FALSE(weak->get()); }, let_cycle_run));
    }
  }
}

TEST_P(Reclaiming, ARequestThatComesAsTheLimitIsRestoredIsNotLost) {
  TestHeap t{unrefined(GetParam()), 8_MiB};
  MutatorState& self = t.m.state();
  std::jthread requester;
  const auto request_pause = [&] {
    self.limit = 1;
    requester = std::jthread{[&] { Mutator{t.heap}.collect(); }};
    wait_until("the request to reach the limit", [&] { return self.limit == 0; });
  };
  ASSERT_TRUE(interleave(0, [&] { new_node(t.m, 1); }, request_pause));
  t.m.poll();
  EXPECT_FALSE(self.is_asked());
  join(t.m, "the requested pause to end", requester);
}

}  // namespace
}  // namespace tessera::test
