#pragma once

#include <fmt/format.h>

#include <tessera/tests/support/command.hpp>
#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {

/// Quick in any build, and with every kind of object.
inline constexpr const char* kTinyWorkload = R"(threads = 1
live_size = "4M"
steps = 30
objects_per_step = 50
store_rate = 0.5
reference_share = "5%"
finalizer_share = 0.01

[[objects]]
size = [16, 200]
share = 9
lifetime = "1M"

[[objects]]
size = ["1K", "8 KiB"]
contents = "references"
lifetime = "2M"
)";

/// Runs commands in a folder of its own, which has tiny.toml in it.
class Workbench : public testing::Test {
 protected:
  Workbench() { write("tiny.toml", kTinyWorkload); }

  std::string file(const std::string& name) const { return folder_.file(name); }
  std::string read(const std::string& name) const { return read_file(file(name)); }
  void write(const std::string& name, const std::string& text) const {
    std::ofstream{file(name)} << text;
  }

  Outcome sh(const std::string& commands) const {
    return shell(fmt::format("cd '{}' && PATH='{}':\"$PATH\" && {}", file(""), TESSERA_BINARY_DIR,
                             commands));
  }

  Outcome succeed(const std::string& commands) const {
    Outcome outcome = sh(commands);
    EXPECT_EQ(outcome.status, 0) << commands << '\n' << outcome.out << outcome.err;
    return outcome;
  }

  void expect_refusal(const std::string& commands, const std::string& cause) const {
    const Outcome outcome = sh(commands);
    EXPECT_EQ(outcome.status, 2) << commands;
    EXPECT_THAT(outcome.err, HasSubstr(cause)) << commands;
  }

  /// By the names of their files.
  std::map<std::string, nlohmann::json> results_in(const std::string& sweep) const {
    std::map<std::string, nlohmann::json> results;
    for (const auto& entry : std::filesystem::directory_iterator{file(sweep + "/results")}) {
      if (entry.path().extension() == ".json")
        results[entry.path().filename()] = nlohmann::json::parse(read_file(entry));
    }
    return results;
  }

 private:
  ScratchFolder folder_;
};

}  // namespace tessera::test
