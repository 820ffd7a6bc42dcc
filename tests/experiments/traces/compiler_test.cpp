#include <tessera/experiments/traces/format/journal.hpp>
#include <tessera/tests/experiments/traces/random_journal.hpp>
#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

/// Writes a journal by hand, for shapes of graph that could make paths long or keep garbage.
class TraceCompiler : public testing::Test {
 protected:
  using Kind = traces::Action::Kind;
  static constexpr std::uint64_t kMany = scaled(100'000, 20'000);

  std::uint64_t make(std::uint64_t type, std::uint64_t length = 0) {
    actions.push_back({Kind::make, 0, ++serials_, 0, {type, length}});
    return serials_;
  }
  std::uint64_t node() { return make(1); }
  std::uint64_t array(std::uint64_t length) { return make(2, length); }

  void store(std::uint64_t holder, std::uint64_t slot, std::uint64_t value) {
    actions.push_back({Kind::store, 0, holder, value, {slot}});
  }

  void checkpoint(std::uint64_t on_stack) {
    actions.push_back({Kind::checkpoint});
    actions.push_back({Kind::on_stack, 0, on_stack});
  }

  traces::Statistics compile() {
    using traces::Form;
    traces::JournalWriter{folder_.file("journal")}.write({{{"jvm", Form::reference_array},
                                                           {"Node", Form::record, 2},
                                                           {"Node[]", Form::reference_array},
                                                           {"byte[]", Form::data_array, 0, 1}},
                                                          actions});
    return traces::compile(folder_.file("journal"), folder_.file("trace"), {}, [](double) {})
        .contents.statistics;
  }

  std::vector<traces::Action> actions;

 private:
  ScratchFolder folder_;
  std::uint64_t serials_ = 0;
};

TEST_F(TraceCompiler, ALongListIsReachedInFewLoadsAndWithFewRoots) {
  std::vector<std::uint64_t> list{node()};
  while (list.size() < kMany) {
    list.push_back(node());
    store(list[list.size() - 2], 0, list.back());
  }
  for (std::uint64_t i = 0; i < kMany; ++i) store(list[kMany - 1 - i], 1, 0);
  checkpoint(list.front());
  const traces::Statistics statistics = compile();
  EXPECT_LT(statistics.loads, 20 * kMany) << "from the far end, which is the worst order";
  EXPECT_LT(statistics.root_share(), 0.01);
  EXPECT_EQ(statistics.checkpoints.back().live_objects, kMany);
}

TEST_F(TraceCompiler, AnArrayThatWasOutgrownIsNotKeptForItsElements) {
  const std::uint64_t owner = node();
  const std::uint64_t small = array(1000);
  store(owner, 0, small);
  for (std::uint64_t i = 0; i < 1000; ++i) store(small, i, node());
  const std::uint64_t large = array(2000);
  actions.push_back({Kind::copy, 0, large, small, {0, 0, 1000}});
  store(owner, 0, large);
  checkpoint(owner);
  for (std::uint64_t i = 1; i <= 1000; ++i) store(small + i, 0, 0);
  EXPECT_EQ(compile().checkpoints.back().live_objects, 1002U);
}

TEST_F(TraceCompiler, TheDeadNodesOfAQueueAreNotKeptForItsTail) {
  const std::uint64_t queue = node();
  std::uint64_t tail = node();
  store(queue, 0, tail);
  for (std::uint64_t i = 0; i < kMany; ++i) {
    const std::uint64_t next = node();
    store(std::exchange(tail, next), 0, next);
    if (i >= 100) store(queue, 0, next - 100);
  }
  checkpoint(queue);
  store(tail, 1, 0);
  EXPECT_EQ(compile().checkpoints.back().live_objects, 102U);
}

TEST_F(TraceCompiler, APeakBetweenCheckpointsIsSeen) {
  constexpr std::uint64_t kBuffers = 60;
  const std::uint64_t list = array(kBuffers);
  for (std::uint64_t i = 0; i < kBuffers; ++i) store(list, i, make(3, 1_MiB));
  checkpoint(node());
  EXPECT_GT(compile().peak_live_bytes * 5 / 2, kBuffers * 1_MiB);
}

TEST_F(TraceCompiler, ADifferenceFromTheJvmShowsInTheFigures) {
  const std::uint64_t holder = array(9);
  for (std::uint64_t i = 0; i < 9; ++i) store(holder, i, node());
  actions.push_back({Kind::count, 0, 0, 0, {1, 6}});
  actions.push_back({Kind::count, 0, 0, 0, {2, 2}});
  actions.push_back({Kind::checkpoint, 0, 0, 0, {30, 40}});
  actions.push_back({Kind::on_stack, 0, holder});
  const traces::Statistics statistics = compile();
  EXPECT_EQ(statistics.live_error(), 0.5) << "three too many and one too few, of eight";
  EXPECT_EQ(statistics.least_faithful().most_differing_class, "Node");
  EXPECT_EQ(statistics.allocated_share(), 0.75);
}

TEST(RandomJournals, LeaveAliveWhatTheirModelsDo) {
  const ScratchFolder folder;
  for (unsigned seed = 1; seed <= scaled(6, 2); ++seed) {
    const traces::Contents contents = compile_random({seed, seed, 200'000}, folder.file("trace"));
    EXPECT_GT(contents.statistics.checkpoints.back().jvm_live_objects, 1000U) << "seed " << seed;
    EXPECT_LT(contents.statistics.live_error(), 0.03) << "seed " << seed;
  }
}

}  // namespace
}  // namespace tessera::test
