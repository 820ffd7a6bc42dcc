// The options that switch a feature of `regional` off, or hold something constant.

#include <random>

#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

using testing::Contains;
using testing::Each;
using testing::Gt;
using testing::Not;

template <class Member, class Matcher>
auto with(Member member, Matcher matcher) {
  return testing::Field(member, matcher);
}

struct Churned {
  std::vector<PauseRecord> pauses;
  std::vector<StallRecord> stalls;
  std::vector<CycleRecord> cycles;

  std::size_t count(PauseKind kind) const {
    return static_cast<std::size_t>(std::ranges::count(pauses, kind, &PauseRecord::kind));
  }
};

/// Whether the program lets each marking cycle end, which it could otherwise outrun.
enum class Cycles : std::uint8_t { raced, awaited };

/// Builds a table that survives whole, and then replaces its entries at random for a while.
Churned churn(const std::string& flags, Cycles cycles = Cycles::raced) {
  HeapOptions options{.size = 8_MiB, .region_size = 64_KiB, .gc_workers = 3};
  options.pause_goal = std::chrono::seconds{1};
  apply_flags(options, flags);
  Heap heap{options};
  const Recorder recorder{heap.events()};
  Mutator m{heap};
  const Local table{m, m.make_array<Field<Bytes>>(2500)};
  std::minstd_rand random{1};
  for (std::size_t i = 0; i < 25'000; ++i) {
    table[i < table->size() ? i : random() % table->size()] = m.make_array<std::uint8_t>(1000);
    if (cycles == Cycles::awaited && i % 250 == 0) m.collect(Collection::finish_cycle);
  }
  return {recorder.pauses(), recorder.stalls(), recorder.cycles()};
}

TEST(Promotion, ObjectsWithNoReferencesGetRegionsOfTheirOwn) {
  TestHeap t{{.flags = "--tenuring-age 0", .workers = 2, .region_size = 64_KiB}, 8_MiB};
  const Local all{t.m, t.m.make_array<Field<Wrapper>>(1000)};
  for (std::size_t i = 0; i < all->size(); ++i)
    all[i] = t.m.make<Wrapper>(t.m.make_array<std::uint8_t>(i % 50));
  t.m.collect(Collection::young);
  std::map<std::size_t, bool> is_for_leaves;
  for (const Field<Wrapper>& wrapper : *all) {
    EXPECT_FALSE(is_for_leaves.emplace(target_of(wrapper.ref()) / 64_KiB, false).first->second);
    EXPECT_TRUE(is_for_leaves.emplace(target_of(wrapper->held.ref()) / 64_KiB, true).first->second);
  }
  EXPECT_FALSE(layout_of(TypeId::raw_words).is_leaf) << "it may become an array of references";
}

TEST(Ablation, WithNoGenerationsOnlyMixedPausesCopy) {
  const Churned run = churn("--no-generations", Cycles::awaited);
  for (const PauseRecord& pause : run.pauses) EXPECT_EQ(pause.copied_bytes, pause.old_copied_bytes);
  EXPECT_GT(run.count(PauseKind::mixed), 0U);
}

TEST(Ablation, WithNoConcurrentMarkingACycleRunsInThePauseThatStartsIt) {
  const Churned run = churn("--no-concurrent-marking --tenuring-age 0");
  EXPECT_GT(run.count(PauseKind::mixed), 0U);
  EXPECT_EQ(run.count(PauseKind::remark) + run.count(PauseKind::cleanup) + run.stalls.size(), 0U);
  ASSERT_FALSE(run.cycles.empty());
  EXPECT_THAT(run.cycles, Each(with(&CycleRecord::marked_bytes, Gt(2'500'000U))));
}

TEST(Ablation, WithNoPromotionInPlaceEvenTheStartOfMarkingCopies) {
  const auto promotes = Contains(with(&PauseRecord::promoted_in_place_bytes, Gt(0U)));
  EXPECT_THAT(churn("--marking-threshold 0").pauses, promotes);
  const Churned run = churn("--marking-threshold 0 --no-promotion-in-place");
  EXPECT_THAT(run.pauses, Contains(with(&PauseRecord::starts_marking, true)));
  EXPECT_THAT(run.pauses, Not(promotes));
}

TEST(Ablation, WithNoPauseGoalEdenTakesWhatIsFree) {
  // Only the first Eden is sized before any time has been measured.
  const auto first_eden = [](const std::string& goal) {
    return churn("--pause-goal " + goal).pauses.at(0).regions_before[RegionKind::eden] * 64_KiB;
  };
  EXPECT_GE(first_eden("off"), 3_MiB);
  EXPECT_LE(first_eden("100us"), 512_KiB);
}

TEST(HeldConstant, TheYoungSizeIgnoresThePauseGoal) {
  for (const PauseRecord& pause : churn("--young-size 640K --pause-goal 100us --heap 64M").pauses) {
    EXPECT_EQ(pause.regions_before[RegionKind::eden], 8U);
  }
}

TEST(HeldConstant, TheTenuringAgeIgnoresSurvival) {
  Heap heap{{.size = 16_MiB, .young_size = 5_MiB, .tenuring_age = 5}};
  const Recorder recorder{heap.events()};
  Mutator m{heap};
  const Local list{m, new_list(m, 10'000)};
  for (unsigned pause = 0; pause <= 5; ++pause) {
    m.collect(Collection::young);
    EXPECT_EQ(recorder.pauses().back().promoted_bytes > 0, pause == 5) << pause;
  }
}

TEST(HeldConstant, MarkingStartsAtTheThreshold) {
  for (const std::size_t percent : {10U, 40U}) {
    const Churned run = churn("--young-size 320K --tenuring-age 0 --marking-threshold " +
                              std::to_string(percent) + "%");
    const auto first = std::ranges::find(run.pauses, true, &PauseRecord::starts_marking);
    ASSERT_NE(first, run.pauses.end());
    EXPECT_LT(first->regions_before[RegionKind::old] * 100, 128 * percent);
    EXPECT_GE(first->regions_after[RegionKind::old] * 100, 128 * percent);
  }
}

TEST(HeldConstant, TheThreadsOfPausesAndOfMarking) {
  const std::string flags = "--pause-workers 2 --marking-threads 2 --tenuring-age 0";
  const Churned run = churn(flags, Cycles::awaited);
  EXPECT_GT(run.count(PauseKind::remark), 0U);
  for (const PauseRecord& pause : run.pauses) EXPECT_EQ(pause.workers.size(), 2U);
  EXPECT_THAT(churn(flags).stalls,
              Not(Contains(with(&StallRecord::kind, StallKind::marking_assist))));
}

}  // namespace
}  // namespace tessera::test
