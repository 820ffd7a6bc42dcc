#pragma once

#include <memory>
#include <span>
#include <string_view>

#include <tessera/runtime/mutators/collector.hpp>

namespace tessera {

struct Toolkit;

struct CollectorKind {
  std::string_view name;
  std::string_view summary;
  std::unique_ptr<Collector> (*make)(Toolkit&);
  double heap_factor = 1;  // the heap that it needs for the same program, against `regional`
  bool is_generational = false;
  bool marks_concurrently = false;
};

std::span<const CollectorKind> collector_kinds();

/// Throws a ConfigurationError that lists the names.
const CollectorKind& find_collector(std::string_view name);

}  // namespace tessera
