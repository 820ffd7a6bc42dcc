// The rules of the source tree.

#include <regex>

#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

/// Each may include only itself and those before it. A folder that is not listed belongs to the
/// nearest one above it that is. The star stands for each collector.
constexpr auto kLayers = std::to_array<std::string_view>({
    "regions/",
    "barriers/",
    "runtime/options/",
    "runtime/threads/",
    "runtime/events/",
    "runtime/roots/",
    "runtime/world/",
    "runtime/mutators/",
    "runtime/references/",
    "runtime/objects/",
    "runtime/finalizers/",
    "runtime/classes/",
    "runtime/containers/",
    "runtime/inspection/",
    "runtime/collectors/policy/",
    "runtime/collectors/toolkit/",
    "runtime/collectors/*/",
    "runtime/collectors/",
    "runtime/",
    "workloads/scheme/",
    "workloads/",
    "experiments/io/",
    "experiments/traces/format/",
    "experiments/traces/agent/",
    "experiments/traces/compiler/",
    "experiments/traces/replay/",
    "experiments/traces/record/",
    "experiments/programs/",
    "experiments/analysis/",
    "experiments/run/",
    "experiments/stress/",
    "experiments/dumps/",
    "experiments/lab/",
    "experiments/report/",
    "experiments/",
});

/// Any other folder of runtime/collectors/ is a collector's. Empty for a file that lies in none.
std::string_view collector_of(std::string_view path) {
  constexpr std::string_view kCollectors = "runtime/collectors/";
  if (!path.starts_with(kCollectors)) return {};
  const std::string_view folder = path.substr(0, path.find('/', kCollectors.size()) + 1);
  return std::ranges::count(kLayers, folder) == 0 ? folder : std::string_view{};
}

std::size_t layer_of(std::string_view path) {
  if (!collector_of(path).empty()) path = "runtime/collectors/*/";
  const auto* layer = std::ranges::max_element(kLayers, {}, [&](std::string_view folder) {
    return path.starts_with(folder) ? folder.size() : 0;
  });
  return path.starts_with(*layer) ? static_cast<std::size_t>(layer - kLayers.begin())
                                  : kLayers.size();
}

bool may_include(std::string_view file, std::string_view header) {
  const auto is_in = [&](std::string_view folder) { return header.starts_with(folder); };
  if (header == "config.h") return true;
  if (file.starts_with("workloads/scheme/"))
    return is_in("workloads/scheme/") || header == "runtime/tessera.h";
  if (file.starts_with("workloads/"))
    return is_in("workloads/") || header == "runtime/heap.hpp" ||
           header == "runtime/c/c_thread.hpp";
  if (file.starts_with("runtime/collectors/policy/")) {  // it sees numbers, and no heap
    return is_in("runtime/collectors/policy/") || is_in("runtime/options/") ||
           header == "runtime/events/figures.hpp" || header == "regions/errors.hpp" ||
           header == "regions/internal_names.hpp";
  }
  if (!collector_of(file).empty() && !collector_of(header).empty())
    return collector_of(file) == collector_of(header);
  return layer_of(header) <= layer_of(file);
}

TEST(Layers, TheRuleRefusesWhatItShould) {
  EXPECT_TRUE(may_include("barriers/access.hpp", "regions/object/address.hpp"));
  EXPECT_FALSE(may_include("barriers/access.hpp", "runtime/world/world.hpp"));
  EXPECT_FALSE(may_include("runtime/world/world.hpp", "runtime/collectors/registry.hpp"));
  EXPECT_FALSE(may_include("runtime/collectors/policy/tenuring.hpp", "regions/space.hpp"));
  EXPECT_FALSE(may_include("runtime/collectors/regional/a.cpp", "runtime/collectors/none/b.hpp"));
  EXPECT_TRUE(may_include("runtime/collectors/new/a.cpp", "runtime/collectors/new/deep/b.hpp"));
  EXPECT_FALSE(may_include("runtime/collectors/new/a.cpp", "runtime/collectors/regional/b.hpp"));
  EXPECT_FALSE(may_include("runtime/collectors/toolkit/a.cpp", "runtime/collectors/new/b.hpp"));
  EXPECT_FALSE(may_include("workloads/trees.cpp", "regions/space.hpp"));
  EXPECT_FALSE(may_include("workloads/scheme/reader.c", "runtime/heap.hpp"));
  EXPECT_FALSE(may_include("experiments/run/run.cpp", "tests/support/fixtures.hpp"));
}

/// Calls `check(file, line)` for every line under these folders, and returns how many there were.
std::size_t for_each_line(
    std::initializer_list<const char*> folders,
    const std::function<void(const std::string&, const std::string&)>& check) {
  const std::filesystem::path root{TESSERA_SOURCE_DIR};
  std::size_t lines = 0;
  for (const char* folder : folders) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator{root / folder}) {
      if (!entry.is_regular_file()) continue;
      const std::string file = entry.path().lexically_relative(root);
      std::ifstream source{entry.path()};
      for (std::string line; std::getline(source, line); ++lines) check(file, line);
    }
  }
  return lines;
}

TEST(Layers, EveryIncludePointsToAnEarlierOne) {
  constexpr std::string_view kPrefix = "#include <tessera/";
  std::size_t includes = 0;
  for_each_line(
      {"regions", "barriers", "runtime", "workloads", "experiments"},
      [&](const std::string& file, const std::string& line) {
        EXPECT_FALSE(line.starts_with("#include \"")) << file << ": " << line;
        EXPECT_FALSE(file.starts_with("workloads/scheme/") &&
                     line.find("private_") != std::string::npos)
            << file << ": " << line;
        if (!line.starts_with(kPrefix)) return;
        ++includes;
        EXPECT_TRUE(may_include(file, line.substr(kPrefix.size(), line.find('>') - kPrefix.size())))
            << file << ": " << line;
      });
  EXPECT_GT(includes, 100U);
}

TEST(Layers, MutatorsReadSlotsOnlyThroughTheSeam) {
  // What these read is for a collector's workers, for a search in a pause, or for a check.
  const std::regex for_collectors{
      "runtime/(collectors|inspection)/.*|runtime/roots/settled_globals.cpp|"
      "runtime/mutators/checks.cpp|runtime/references/"
      "(discovery.hpp|references.cpp|segmented_array.cpp)"};
  const std::regex raw_read{R"(load_ref\(|(=|return) slot_at\()"};
  const std::size_t lines =
      for_each_line({"runtime"}, [&](const std::string& file, const std::string& line) {
        if (line.find("_ref(") == std::string::npos && line.find("slot_at(") == std::string::npos)
          return;
        if (std::regex_match(file, for_collectors)) return;
        EXPECT_FALSE(std::regex_search(line, raw_read)) << file << ": " << line;
      });
  EXPECT_GT(lines, 1000U);
}

TEST(Layers, TestsLieWhereTheirSubjectsDo) {
  const std::filesystem::path root{TESSERA_SOURCE_DIR};
  const std::set<std::string> of_the_whole{"conformance", "models", "project"};
  std::size_t mirrored = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator{root / "tests"}) {
    const std::filesystem::path test = entry.path().lexically_relative(root / "tests");
    if (!test.string().ends_with("_test.cpp") || of_the_whole.contains(*test.begin())) continue;
    EXPECT_TRUE(test.has_parent_path() && is_directory(root / test.parent_path())) << test;
    ++mirrored;
  }
  EXPECT_GT(mirrored, 20U);
}

}  // namespace

}  // namespace tessera::test
