#pragma once

#include <tessera/runtime/collectors/toolkit/collector_kind.hpp>

namespace tessera::internals {

/// The options that a heap would really use, and the collector that they choose.
struct Configuration {
  /// Throws ConfigurationError.
  explicit Configuration(const HeapOptions& given);

  HeapOptions options;
  const CollectorKind* collector;
  Properties properties;
};

/// Whether a program must be compiled with TESSERA_LOAD_BARRIER to run on this collector. Throws
/// ConfigurationError.
bool needs_load_barrier(const std::string& collector);

}  // namespace tessera::internals
