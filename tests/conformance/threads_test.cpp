// Threads that end, and threads with small stacks.

#include <pthread.h>

#include <tessera/tests/support/life_cycle.hpp>

namespace tessera::test {
namespace {

using namespace std::chrono_literals;

TEST_P(Tracing, AThreadOrAFinalizerThatEndsLetsGoOfItsMonitors) {
  TestHeap t{GetParam(), 8_MiB};
  Global lock{t.m, new_node(t.m, 0)};
  const auto enter_twice = [&](Mutator& m) {
    enter_monitor(m, lock);
    enter_monitor(m, lock);
  };
  on_threads(t.heap, t.m, 3, [&](Mutator& m, unsigned) {
    enter_twice(m);
    wait_on_monitor(m, lock, 0ms);
  });
  register_cleanup(t.m, new_node(t.m, 0), enter_twice);
  t.m.collect();
  await_finalizers(t.m);
  {
    const Deadline deadline{"the monitor"};
    const Synchronized held{t.m, lock};
    t.m.blocking([&] { const Mutator inner{t.heap}; });
    EXPECT_NO_THROW(notify_one(t.m, lock)) << "the inner Mutator did not enter it";
  }
  const WeakHandle watched{t.m, lock};
  lock = nullptr;
  t.m.collect();
  EXPECT_FALSE(watched.get());
}

// A sanitizer makes every frame larger, and gives a thread the stack that it needs for that.
#if !TESSERA_SANITIZED

TEST_P(Reclaiming, AThreadWithASmallStackCanRunEveryKindOfPause) {
  TestHeap t{GetParam(), 16_MiB, {.events = "/dev/null"}};
  const auto work = [](void* heap) -> void* {
    Mutator m{*static_cast<Heap*>(heap)};
    const Local all{m, m.make_array<Field<Node>>(20'000)};
    for (std::size_t i = 0; i < 600'000; ++i) all[i * 7919 % all->size()] = new_node(m, i);
    for (const Collection kind : {Collection::young, Collection::concurrent, Collection::full}) {
      register_cleanup(m, all[0], [](Mutator&) {});
      const Pin pin{m, all[1]};
      m.collect(kind);
    }
    EXPECT_FALSE(live_histogram(m).empty());
    EXPECT_THROW(m.make_array<std::uint8_t>(16_MiB - 64), OutOfMemory);
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 32_KiB);
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &attributes, work, &t.heap), 0);
  const Deadline deadline{"the thread with the small stack"};
  t.m.blocking([&] { pthread_join(thread, nullptr); });
  pthread_attr_destroy(&attributes);
}

#endif

}  // namespace
}  // namespace tessera::test
