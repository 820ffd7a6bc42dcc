// Each folder may include only itself and the folders before it.

#include <tessera/tests/support/fixtures.hpp>

namespace tessera::test {
namespace {

constexpr auto kLayers = std::to_array<std::string_view>({
    "regions/",
    "barriers/",
    "runtime/options/",
    "runtime/events/",
    "runtime/mutators/",
    "runtime/references/",
    "runtime/objects/",
    "runtime/finalizers/",
    "runtime/classes/",
    "runtime/inspection/",
    "runtime/collectors/policy/",
    "runtime/collectors/toolkit/",
    "runtime/collectors/none/",
    "runtime/collectors/semispace/",
    "runtime/collectors/mark_sweep/",
    "runtime/collectors/mark_compact/",
    "runtime/collectors/generational/",
    "runtime/collectors/refcount/",
    "runtime/collectors/regional/",
    "runtime/collectors/",
    "runtime/",
    "workloads/scheme/",
    "workloads/",
    "experiments/io/",
    "experiments/analysis/",
    "experiments/",
    "experiments/lab/",
    "experiments/report/",
});

std::size_t layer_of(std::string_view path) {
  if (path.starts_with("experiments/main")) return kLayers.size();
  const auto* layer = std::ranges::max_element(kLayers, {}, [&](std::string_view folder) {
    return path.starts_with(folder) ? folder.size() : 0;
  });
  return path.starts_with(*layer) ? static_cast<std::size_t>(layer - kLayers.begin())
                                  : kLayers.size();
}

bool is_a_collectors(std::string_view path) {
  return layer_of(path) > layer_of("runtime/collectors/toolkit/") &&
         layer_of(path) < layer_of("runtime/collectors/");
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
           header == "runtime/events/figures.hpp" || header == "regions/errors.hpp";
  }
  if (is_a_collectors(file) && is_a_collectors(header)) return layer_of(header) == layer_of(file);
  return layer_of(header) <= layer_of(file);
}

TEST(Layers, TheRuleRefusesWhatItShould) {
  EXPECT_TRUE(may_include("barriers/access.hpp", "regions/address.hpp"));
  EXPECT_FALSE(may_include("barriers/access.hpp", "runtime/mutators/world.hpp"));
  EXPECT_FALSE(may_include("runtime/mutators/world.hpp", "runtime/collectors/registry.hpp"));
  EXPECT_FALSE(may_include("runtime/collectors/policy/tenuring.hpp", "regions/space.hpp"));
  EXPECT_FALSE(may_include("runtime/collectors/regional/a.cpp", "runtime/collectors/none/b.hpp"));
  EXPECT_FALSE(may_include("workloads/trees.cpp", "regions/space.hpp"));
  EXPECT_FALSE(may_include("workloads/scheme/reader.c", "runtime/heap.hpp"));
  EXPECT_FALSE(may_include("experiments/run.cpp", "tests/support/fixtures.hpp"));
}

TEST(Layers, EveryIncludePointsToAnEarlierOne) {
  const std::filesystem::path root{TESSERA_SOURCE_DIR};
  constexpr std::string_view kPrefix = "#include <tessera/";
  std::size_t includes = 0;
  for (const char* folder : {"regions", "barriers", "runtime", "workloads", "experiments"}) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator{root / folder}) {
      if (!entry.is_regular_file()) continue;
      const std::string file = entry.path().lexically_relative(root);
      std::ifstream source{entry.path()};
      for (std::string line; std::getline(source, line);) {
        EXPECT_FALSE(line.starts_with("#include \"")) << file << ": " << line;
        EXPECT_FALSE(file.starts_with("workloads/scheme/") &&
                     line.find("private_") != std::string::npos)
            << file << ": " << line;
        if (!line.starts_with(kPrefix)) continue;
        ++includes;
        EXPECT_TRUE(may_include(file, line.substr(kPrefix.size(), line.find('>') - kPrefix.size())))
            << file << ": " << line;
      }
    }
  }
  EXPECT_GT(includes, 100U);
}

}  // namespace
}  // namespace tessera::test
