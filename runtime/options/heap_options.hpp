#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <variant>

#include <tessera/regions/object/address.hpp>
#include <tessera/regions/os/topology.hpp>

namespace tessera::internals {

/// So long that it shapes no pause.
inline constexpr std::chrono::hours kNoPauseGoal{1};

/// How to make a heap. docs/options.md describes each member, and zero or empty means "choose for
/// me".
struct HeapOptions {
  std::size_t size = 0;
  std::size_t initial_size = 0;
  unsigned headroom = 100;
  std::chrono::nanoseconds shrink_interval = std::chrono::seconds{5};
  std::size_t region_size = 0;
  std::string collector = "regional";
  unsigned gc_workers = 0;
  unsigned pause_workers = 0;
  std::chrono::nanoseconds pause_goal = std::chrono::milliseconds{10};
  bool pretouch = false;
  bool verify = false;
  std::string events{};
  std::chrono::nanoseconds safepoint_timeout = std::chrono::seconds{5};
  std::string barrier{};
  std::string numa = "local";
  std::string cpus{};

  std::size_t young_size = 0;
  unsigned survivor_ratio = 0;
  unsigned max_tenuring_age = 15;
  std::size_t pretenure_size = 0;
  std::optional<unsigned> tenuring_age{};
  std::optional<unsigned> marking_threshold{};
  unsigned marking_threads = 0;
  std::string young_sizing{};
  std::string tenuring{};
  std::string marking_start{};
  std::string old_selection{};
  std::string heap_sizing{};

  bool generations = true;
  bool concurrent_marking = true;
  bool promotion_in_place = true;
  bool minor_cycles = true;
  std::string old_space = "compact";
  bool backup_trace = true;

  unsigned soft_ms_per_mib = 1000;
  std::string finalizer_priority = "nice";
  std::chrono::nanoseconds finalizer_timeout = std::chrono::seconds{2};
  bool keep_classes = false;
  bool verbose_gc = false;
  bool verbose_class = false;
  bool trace_class_loading = false;
  bool trace_class_unloading = false;
  bool trace_finalization = false;
  bool profile = false;
  bool heap_dump_on_oom = false;
  std::string heap_dump_path{};

  /// The values of a program's own Options, by flag.
  std::map<std::string,
           std::variant<std::size_t, unsigned, bool, std::chrono::nanoseconds, std::string>>
      added{};

  /// What the event log and its report call the program. By default, its executable's name.
  std::string title{};

  /// A made-up machine, for tests. It must outlive the heap.
  Topology* topology = nullptr;

  /// Whether TESSERA_OPTIONS overrides the values above.
  bool read_environment = true;
};

/// Apply flags as a shell would split them, and TESSERA_OPTIONS if it is set. Both throw
/// ConfigurationError.
void apply_flags(HeapOptions& options, const std::string& flags);
void apply_environment(HeapOptions& options);

/// Overrides, completes and checks the options, as far as that needs no knowledge of the collector.
/// Throws ConfigurationError.
HeapOptions resolve(HeapOptions options);

}  // namespace tessera::internals
