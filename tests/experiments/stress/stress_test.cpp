#include <tessera/tests/support/command.hpp>
#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

// A new seed each time, which a failure prints.
TEST(Stress, FindsNoFault) {
  const Outcome outcome = tessera(TESSERA_SANITIZED ? "stress --episodes 12 --duration 1h"
                                                    : "stress --episodes 120 --duration 1h");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, testing::ContainsRegex("^seed [0-9]+\nno fault in [0-9]+ episodes"));
}

TEST(Stress, KeepsToTheOptionsThatItIsGiven) {
  const Outcome outcome = tessera(
      "stress --seed 7 --episodes 2 --duration 1h --threads 2 --collector semispace --heap '6 "
      "MiB'");
  EXPECT_THAT(outcome.out,
              testing::MatchesRegex("seed 7\nno fault in 2 episodes .*: semispace 2\n"))
      << outcome.err;
  for (const char* flags : {"--collector g1", "--duration 5", "--haep 1G"}) {
    const Outcome refusal = tessera(std::string{"stress "} + flags);
    EXPECT_EQ(refusal.status, 2) << flags;
    EXPECT_EQ(refusal.out, "");
  }
}

TEST(Stress, ReportsAFailedEpisodeWithTheCommandThatRepeatsIt) {
  const Outcome outcome = tessera("stress --seed 7 --events /dev/full");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("tessera stress --seed 7 --episodes 1 --events /dev/full"));
}

}  // namespace
}  // namespace tessera::test
