#pragma once

#include <gtest/gtest.h>

#include <tessera/runtime/collectors/registry.hpp>

namespace tessera::test {

/// One way to run a conformance test.
struct Setting {
  std::string flags;  // they choose the collector, and any variant of it
  Properties collector;
  unsigned workers = 0;
  std::size_t region_size = 0;
};

/// The quick tier has each collector. The other has the remaining settings, and the ablations.
enum class Tier : std::uint8_t { quick, exhaustive };

/// Tests only the collector that these flags choose, in the quick tier. Call it before GoogleTest
/// starts. Throws ConfigurationError.
void test_only(const std::string& flags);

/// The exhaustive tier exists only if --gtest_filter begins with "Exhaustive".
bool is_wanted(Tier tier);

/// The flags of each collector and variant of the tier.
std::vector<std::string> contenders(Tier tier);

/// The settings of the tier whose collector declares the property, if one is given.
std::vector<Setting> settings(Tier tier, bool Properties::* property = nullptr);

/// Turns flags into part of a test's name.
std::string as_name(std::string flags);
std::string setting_name(const testing::TestParamInfo<Setting>& info);

}  // namespace tessera::test
