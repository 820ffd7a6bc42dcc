// What the design for many cores promises that two can check.

#include <tessera/runtime/events/parallelism.hpp>
#include <tessera/runtime/options/cpu_limits.hpp>
#include <tessera/runtime/options/quantities.hpp>
#include <tessera/tests/support/fixtures.hpp>
#include <tessera/tests/support/race_points.hpp>

namespace tessera::test {
namespace {

using testing::ElementsAre;

TEST(Cpus, AListIsReadAsPeopleTypeIt) {
  EXPECT_THAT(parse_cpu_list("8,0-2, 1 - 3"), ElementsAre(0, 1, 2, 3, 8));
  for (const char* text : {"3-1", "0,", "-1", "a", "0-", "8192", "0-99999999999"}) {
    EXPECT_THAT(message_of<ConfigurationError>([&] { parse_cpu_list(text); }),
                HasSubstr("is not a list such as 0-3,8"))
        << text;
  }
  EXPECT_THAT(message_of<ConfigurationError>([] { Heap{{.cpus = "8191"}}; }),
              HasSubstr("cannot run on CPU 8191"));
}

TEST(Cpus, EachMutatorIsPinnedToTheLeastUsedAndLetGoAfterwards) {
  const std::vector<unsigned> all = own_cpus();
  Heap heap{
      {.size = 8_MiB, .cpus = std::to_string(all.front()) + "," + std::to_string(all.back())}};
  {
    Mutator m{heap};
    EXPECT_THAT(own_cpus(), ElementsAre(all.front()));
    for (int round = 0; round < 2; ++round)
      on_threads(heap, m, 1,
                 [&](Mutator&, unsigned) { EXPECT_THAT(own_cpus(), ElementsAre(all.back())); });
  }
  EXPECT_EQ(own_cpus(), all);
}

TEST(Cpus, TheCollectorsThreadsKeepToTheList) {
  struct Watcher : Listener {
    void on_cycle(const CycleRecord& /*cycle*/) override { cpus = own_cpus(); }
    std::vector<unsigned> cpus;
  } marking;
  const unsigned last = own_cpus().back();
  {
    Heap heap{{.size = 8_MiB, .cpus = std::to_string(last)}};
    EXPECT_EQ(heap.options().gc_workers, 1U);
    heap.events().add(marking);
    Mutator{heap}.collect(Collection::concurrent);
  }
  EXPECT_THAT(marking.cpus, ElementsAre(last));
}

TEST(Volunteers, EachDoesAJobOnceAndOnlyWhileItIsOnOffer) {
  Volunteers volunteers{2};
  std::atomic<bool> is_over = false;
  std::vector<std::jthread> threads;
  while (volunteers.take_seat())
    threads.emplace_back([&] {
      volunteers.stand_by(std::chrono::hours{1}, [&] {
        std::this_thread::yield();
        return is_over.load();
      });
    });
  ASSERT_EQ(volunteers.present(), 2U);
  for (unsigned round = 0; round < 60; ++round) {
    std::atomic<unsigned> begun = 0;
    std::array<bool, 2> ended{};
    const std::function<void()> job = [&] { ended.at(begun++) = true; };
    {
      const Volunteers::Offer offer{volunteers, job};
      wait_until("volunteers to begin the job", [&] { return begun >= round % 3; });
    }
    EXPECT_EQ(std::ranges::count(ended, true), begun.load());
  }
  is_over = true;
  threads.clear();
  EXPECT_EQ(volunteers.present(), 0U);
}

TEST(Parallelism, ThePartsOfEachKindOfPauseAddUp) {
  TestHeap t{{.workers = 2, .region_size = 256_KiB}, 32_MiB};
  const Local list{t.m, new_list(t.m, 30'000)};
  t.m.collect(Collection::concurrent);
  t.m.collect();
  for (const PauseRecord& pause : t.recorder.pauses()) {
    const Parallelism sum = Parallelism::of(pause);
    EXPECT_EQ(sum.workers_asked, 2U);
    EXPECT_GT(sum.serial, Duration::zero());
    if (pause.copied_bytes > 0) {
      EXPECT_GT(sum.critical_path, sum.serial) << "a list is copied one node after another";
    }
    EXPECT_LE(sum.critical_path, sum.work);
    EXPECT_LE(sum.critical_path, pause.duration);
  }
}

TEST(Parallelism, CountsOnlyTheWorkersThatCameAndLeavesOutTheSafepointAndTheVerifier) {
  PauseRecord pause;
  pause.duration = Duration{1000};
  pause.time_to_safepoint = Duration{100};
  pause.phases = {{"verify", Duration{200}},
                  {"roots", Duration{50}},
                  {"copy", Duration{600}, PhaseRecord::Parallel{Duration{1100}, Duration{30}}}};
  pause.workers = {{.came = true}, {.came = false}, {.came = true}};
  const Parallelism sum = Parallelism::of(pause);
  EXPECT_EQ(sum.workers_asked, 3U);
  EXPECT_EQ(sum.workers_came, 2U);
  EXPECT_EQ(sum.serial, Duration{100});
  EXPECT_EQ(sum.work, Duration{1200});
  EXPECT_EQ(sum.critical_path, Duration{130});
}

TEST(Parallelism, ASecondWorkerThatCopiesIsRecordedAsHavingCome) {
  TestHeap t{{.workers = 2, .region_size = 64_KiB},
             32_MiB,
             {.young_size = 10_MiB, .promotion_in_place = false}};
  const Local nodes{t.m, t.m.make_array<Field<Node>>(100'000)};
  for (std::size_t i = 0; i < nodes->size(); ++i) nodes[i] = new_node(t.m, i);
  with_two_copying_workers([&] { t.m.collect(Collection::young); });
  EXPECT_EQ(Parallelism::of(t.last_pause()).workers_came, 2U);
}

TEST(Sharing, MoreThreadsDoNotMakeAMebibyteDearer) {
  constexpr std::size_t kTotal = scaled(256_MiB, 64_MiB);
  const auto counts = [](unsigned threads) {
    Heap heap{{.size = 64_MiB, .region_size = 256_KiB, .young_size = 20_MiB}};
    Mutator m{heap};
    std::atomic<std::uint64_t> locks = 0;
    std::atomic<std::uint64_t> atomics = 0;
    on_threads(heap, m, threads, [&](Mutator& own, unsigned) {
      Global<Node> last{own};
      thread_sharing = {};
      for (std::size_t made = 0; made < kTotal / threads; made += 64_KiB) {
        make_garbage(own, 64_KiB);
        last = new_node(own, made);
      }
      locks += thread_sharing.locks;
      atomics += thread_sharing.atomics;
    });
    return Sharing{locks, atomics};
  };
  const Sharing few = counts(2);
  const Sharing many = counts(128);
  EXPECT_GE(few.locks, kTotal / 256_KiB) << "one for each region";
  EXPECT_LT(many.locks, few.locks * 3 / 2);
  EXPECT_LT(many.atomics, few.atomics * 3 / 2);
}

}  // namespace
}  // namespace tessera::test
