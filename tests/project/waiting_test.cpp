// The tests' own waits, which only a fault elsewhere would otherwise exercise.

#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

constexpr std::chrono::seconds kNoPatience{0};

TEST(Waiting, ForAConditionEndsWithTheNamesOfTheTestAndTheWait) {
  const auto never = [] { return false; };
  EXPECT_DEATH(wait_until("a pause", never, nap, kNoPatience),
               "Waiting.ForACondition.* waited 0 s for a pause");
}

TEST(Waiting, InACallThatBlocksEndsLikewise) {
  const auto block = [] {
    const Deadline deadline{"a thread", kNoPatience};
    std::this_thread::sleep_for(kPatience);
  };
  EXPECT_DEATH(block(), "Waiting.InACall.* waited 0 s for a thread");
}

}  // namespace
}  // namespace tessera::test
