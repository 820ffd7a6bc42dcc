#include <fmt/format.h>

#include <tessera/tests/support/settings.hpp>

namespace tessera::test {
namespace {

std::string only_flags;

Properties properties_under(const std::string& flags) {
  static std::map<std::string, Properties> known;
  if (!known.contains(flags)) {
    HeapOptions options{.read_environment = false};
    apply_flags(options, flags);
    known[flags] = Configuration{options}.properties;
  }
  return known[flags];
}

// With one worker a collector races only with the mutators, so a sanitizer has less to find.
bool is_quick(const Setting& setting) {
  return setting.workers > 1 ? setting.region_size == 64_KiB
                             : setting.region_size != 64_KiB && !TESSERA_SANITIZED;
}

}  // namespace

void test_only(const std::string& flags) {
  properties_under(flags);
  only_flags = flags;
}

// Listing thousands of tests that will not run would slow the start of each one that does.
bool is_wanted(Tier tier) {
  return tier == Tier::quick || GTEST_FLAG_GET(filter).starts_with("Exhaustive");
}

std::vector<std::string> contenders(Tier tier) {
  if (!only_flags.empty())
    return tier == Tier::quick ? std::vector{only_flags} : std::vector<std::string>{};
  if (tier == Tier::exhaustive) {
    return {"--no-generations",
            "--no-concurrent-marking",
            "--no-promotion-in-place",
            "--pause-goal off",
            "--collector refcount --no-backup-trace",

            "--collector generational --barrier card",
            "--marking-threads 1 --marking-threshold 30 --old-selection live-share",
            "--collector generational --tenuring occupancy"};
  }
  std::vector<std::string> all{"--barrier card", "--collector generational --old-space sweep"};
  for (const CollectorKind& kind : Catalogue<CollectorKind>::all())
    all.push_back(fmt::format("--collector {}", kind.name));
  return all;
}

std::vector<Setting> settings(Tier tier, bool Properties::* property) {
  std::vector<Setting> all;
  if (!is_wanted(tier)) return all;
  for (const Tier listed : {Tier::quick, Tier::exhaustive}) {
    for (const std::string& flags : contenders(listed)) {
      const Properties collector = properties_under(flags);
      if (property != nullptr && !(collector.*property)) continue;
      for (const unsigned workers : {1U, 4U}) {
        for (const std::size_t region_size : {64_KiB, 256_KiB}) {
          const Setting setting{flags, collector, workers, region_size};
          const bool is_rare = (workers == 1) == (region_size == 64_KiB);
          if (listed == Tier::exhaustive && is_rare) continue;
          if ((listed == Tier::quick && is_quick(setting)) == (tier == Tier::quick))
            all.push_back(setting);
        }
      }
    }
  }
  return all;
}

std::string as_name(std::string flags) {
  constexpr std::string_view kChoice = "--collector ";
  if (const auto at = flags.find(kChoice); at != std::string::npos) flags.erase(at, kChoice.size());
  std::erase(flags, '-');
  std::ranges::replace_if(flags, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return flags;
}

std::string setting_name(const testing::TestParamInfo<Setting>& info) {
  return fmt::format("{}_{}workers_{}K", as_name(info.param.flags), info.param.workers,
                     info.param.region_size / 1_KiB);
}

}  // namespace tessera::test
