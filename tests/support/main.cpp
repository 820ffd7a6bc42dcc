#include <tessera/tests/support/fixtures.hpp>

int main(int argc, char** argv) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  testing::InitGoogleTest(&argc, argv);
  unsetenv("TESSERA_OPTIONS");  // NOLINT(concurrency-mt-unsafe): no other thread exists yet
  const tessera::WorkerLimit limit{8};
  return RUN_ALL_TESTS();
}
