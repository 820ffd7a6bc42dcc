#pragma once

// Questions about what is alive. Each stops the world for one traversal on one thread, and frees
// nothing.

#include <optional>
#include <string>
#include <vector>

#include <tessera/runtime/mutators/roots.hpp>

namespace tessera::internals {

enum class Strength : std::uint8_t { strong, soft, finalizable };

struct PathStep {
  std::string field;  // how the object before holds this one; for the first, which root does
  std::string type;
};

struct RootPath {
  RootKind root = RootKind::local;
  Strength strength = Strength::strong;
  std::vector<PathStep> steps;  // the last is the object itself

  /// One line for each step.
  std::string to_string() const;
};

/// A shortest path from a root, among the strongest that the object has. Nothing if it is garbage.
/// The argument itself is no root, but a Local that holds the object is.
std::optional<RootPath> why_alive(Mutator& m, Ptr<Object> object);

struct HistogramRow {
  std::string type;
  std::size_t objects = 0;
  std::size_t bytes = 0;
};

/// The live objects by class, with the most bytes first. Classes of the same name from different
/// loaders have a row each.
std::vector<HistogramRow> live_histogram(Mutator& m);

}  // namespace tessera::internals
