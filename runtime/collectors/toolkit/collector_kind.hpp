#pragma once

#include <functional>
#include <memory>

#include <tessera/runtime/options/catalogue.hpp>
#include <tessera/runtime/options/option_table.hpp>
#include <tessera/runtime/world/collector.hpp>

namespace tessera::internals {

struct Toolkit;

/// What a collector declares about itself. The conformance suite runs each test that these allow.
struct Properties {
  bool reclaims = true;                // it frees garbage
  bool traces = true;                  // a full collection frees all of it: cycles and classes too
  bool never_moves = false;            // every object keeps its address
  bool copies = false;                 // Collection::young evacuates, so a copy can fail
  bool compacts = true;                // free memory can always be made contiguous
  bool keeps_order = false;            // objects stay in the order in which they were made
  bool sweeps = false;                 // it reuses holes, and reports on them
  bool counts_references = false;      // Collection::young is a counting pause
  bool is_generational = false;        // Collection::young is a young pause
  bool has_fixed_generations = false;  // a third of the heap is young, at 8:1:1
  bool marks_concurrently = false;     // in cycles that a test can hold
  bool has_mixed_pauses = false;       // after each such cycle
  bool promotes_in_place = false;
  bool evacuates_concurrently = false;  // so the program needs the load barrier
  bool needs_barrier = false;           // any one
  bool needs_field_log = false;
  double heap_factor = 1;  // the heap that it needs for the same program, against `regional`
};

/// An entry in the catalogue of collectors.
struct CollectorKind {
  static constexpr std::string_view kNoun = "collector";
  static std::deque<CollectorKind> built_in();

  std::string_view name;
  std::string_view summary;
  std::function<std::unique_ptr<Collector>(Toolkit&)> make;

  /// Declares its properties under these options. It may also fill in defaults of its own, and
  /// throw a ConfigurationError for what it cannot do.
  std::function<Properties(HeapOptions&)> configure = [](HeapOptions&) { return Properties{}; };

  /// The flags that it has no use for. A sweep does not run it again for each of their values.
  std::vector<std::string> ignored_options{};
};

/// A CollectorKind's `make`.
template <std::derived_from<Collector> C>
std::unique_ptr<Collector> create_collector(Toolkit& toolkit) {
  return std::make_unique<C>(toolkit);
}

}  // namespace tessera::internals
