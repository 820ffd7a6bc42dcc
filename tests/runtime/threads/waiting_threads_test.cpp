// Threads that wait: on a monitor, or at low priority for a pause.

#include <csignal>

#include <pthread.h>
#include <sys/resource.h>

#include <tessera/tests/support/life_cycle.hpp>

namespace tessera::test {
namespace {

long sleeps_of_this_thread() {
  rusage use{};
  getrusage(RUSAGE_THREAD, &use);
  return use.ru_nvcsw;
}

TEST(Monitors, NotifyOneWakesNoOtherWaiter) {
  constexpr int kNotifications = 200;
  Heap heap{{.size = 8_MiB}};
  Mutator m{heap};
  const Global lock{m, new_node(m, 0)};
  std::atomic<int> waiting = 0;
  std::atomic<int> woken = 0;
  long sleeps_of_last = 0;
  std::vector<std::jthread> waiters;
  waiters.reserve(kNotifications);
  for (int i = 0; i < kNotifications; ++i) {
    waiters.emplace_back([&] {
      Mutator own{heap};
      const Synchronized held{own, lock};
      ++waiting;
      const long before = sleeps_of_this_thread();
      wait_on_monitor(own, lock);
      sleeps_of_last = sleeps_of_this_thread() - before;
      ++woken;
    });
  }
  sleep_until(m, "every thread to wait", [&] { return waiting == kNotifications; });
  for (int i = 1; i <= kNotifications; ++i) {
    {
      const Synchronized held{m, lock};
      notify_one(m, lock);
    }
    sleep_until(m, "one thread to wake", [&] { return woken == i; });
  }
  m.blocking([&] { waiters.clear(); });
  EXPECT_LT(sleeps_of_last, kNotifications / 10);
}

// The finalizer asks for a pause, which the test's thread then keeps waiting by not polling.
TEST(Finalizers, TimeSpentWaitingForAPauseDoesNotMakeOneStuck) {
  Heap heap{{.size = 8_MiB}};
  Mutator m{heap};
  std::atomic<const Participant*> finalizer = nullptr;
  register_cleanup(m, new_node(m, 0), [&](Mutator& own) {
    finalizer = &own.state();
    own.collect();
  });
  m.collect();
  wait_until_asked();
  const Duration before = finalizer.load()->own_time();
  nap();
  EXPECT_EQ(finalizer.load()->own_time(), before) << "the clock that the watchdog reads";
  await_finalizers(m);
  EXPECT_GT(finalizer.load()->own_time(), before);
}

// ThreadSanitizer puts signals off until a thread returns from its wait.
#if !TESSERA_SANITIZED

std::atomic<bool> is_starved = false;
std::atomic<bool> has_lost_its_core = false;

TEST(Finalizers, OneThatLosesItsCoreDuringItsPauseHoldsNoLock) {
  Heap heap{{.size = 8_MiB}};
  Mutator m{heap};
  std::atomic<pthread_t> finalizer{};
  register_cleanup(m, new_node(m, 0), [&](Mutator& own) {
    finalizer = pthread_self();
    own.collect();
  });
  m.collect();
  wait_until_asked();

  is_starved = true;
  const auto handler_before = std::signal(SIGUSR1, [](int) {
    for (has_lost_its_core = true; is_starved;) usleep(100);
  });
  pthread_kill(finalizer, SIGUSR1);
  wait_until("the signal", [] { return has_lost_its_core.load(); });
  {
    const Deadline deadline{"the coordinator's lock, which attaching a thread needs"};
    on_threads(heap, m, 1, [](Mutator&, unsigned) {});
  }
  is_starved = false;
  await_finalizers(m);
  std::signal(SIGUSR1, handler_before);
}

#endif

}  // namespace
}  // namespace tessera::test
