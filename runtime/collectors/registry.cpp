#include <fmt/format.h>

#include <tessera/runtime/collectors/regional/regional.hpp>
#include <tessera/runtime/collectors/registry.hpp>
#include <tessera/runtime/collectors/semispace/semispace.hpp>

namespace tessera {

std::span<const CollectorKind> collector_kinds() {
  static constexpr std::array kKinds{
      CollectorKind{
          .name = "regional",
          .summary = "parallel young pauses, concurrent marking and mixed pauses, to a pause goal",
          .make = make_regional,
          .is_generational = true,
          .marks_concurrently = true},
      CollectorKind{.name = "semispace",
                    .summary = "copies everything alive from one half of the heap to the other",
                    .make = make_semispace,
                    .heap_factor = 2},
  };
  return kKinds;
}

const CollectorKind& find_collector(std::string_view name) {
  std::vector<std::string_view> names;
  for (const CollectorKind& kind : collector_kinds()) {
    if (kind.name == name) return kind;
    names.push_back(kind.name);
  }
  throw ConfigurationError{
      fmt::format("there is no collector {:?}; choose from {}", name, fmt::join(names, ", "))};
}

}  // namespace tessera
