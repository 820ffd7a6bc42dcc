// Arguments that are not GoogleTest's are heap options. They narrow the conformance suite to the
// collector that they choose.

#include <tessera/tests/support/fixtures.hpp>

int main(int argc, char** argv) {
  unsetenv("TESSERA_OPTIONS");  // NOLINT(concurrency-mt-unsafe): no other thread exists yet
  std::string flags;
  for (const std::string_view argument : std::span{argv + 1, argv + argc}) {
    if (!argument.starts_with("--gtest") && argument != "--help")
      flags.append(flags.empty() ? "" : " ").append(argument);
  }
  try {
    if (!flags.empty()) tessera::test::test_only(flags);
  } catch (const tessera::ConfigurationError& error) {
    std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
    return 2;
  }

  GTEST_FLAG_SET(death_test_style, "threadsafe");
  testing::InitGoogleTest(&argc, argv);
  tessera::test::watch_each_test();
  const tessera::WorkerLimit limit{8};
  return RUN_ALL_TESTS();
}
