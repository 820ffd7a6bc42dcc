#pragma once

#include <chrono>
#include <string>

#include <tessera/regions/address.hpp>

namespace tessera {

/// How to make a heap. docs/options.md describes each member, and zero means "choose for me".
struct HeapOptions {
  std::size_t size = 256_MiB;
  std::size_t region_size = 0;
  std::string collector = "regional";
  unsigned gc_workers = 0;
  bool all_workers = false;
  std::chrono::nanoseconds pause_goal = std::chrono::milliseconds{10};
  bool pretouch = false;
  bool verify = false;
  std::string events{};

  std::size_t young_size = 0;
  unsigned survivor_ratio = 0;
  unsigned max_tenuring_age = 15;
  std::size_t pretenure_size = 0;
  unsigned soft_ms_per_mib = 1000;
  std::string finalizer_priority = "nice";
  std::chrono::nanoseconds finalizer_timeout = std::chrono::seconds{2};
  bool keep_classes = false;
  bool verbose_gc = false;
  bool verbose_class = false;
  bool trace_class_loading = false;
  bool trace_class_unloading = false;
  bool trace_finalization = false;

  /// Whether TESSERA_OPTIONS overrides the values above.
  bool read_environment = true;
};

/// Applies TESSERA_OPTIONS, if it is set. Throws ConfigurationError.
void apply_environment(HeapOptions& options);

/// The options that a heap would really use: overridden, completed and checked. Throws
/// ConfigurationError.
HeapOptions resolve(HeapOptions options);

/// The cores that this process may run on.
unsigned available_cores();

}  // namespace tessera
