#include <fmt/format.h>
#include <fmt/ranges.h>

#include <tessera/workloads/workload.hpp>

namespace tessera::workloads {

std::span<const WorkloadKind* const> workload_kinds() {
  static constexpr std::array kKinds{&kTrees,   &kCache, &kSplay,   &kGraph,     &kExchange, &kTrie,
                                     &kBuffers, &kRefs,  &kPlugins, &kSoftcache, &kScheme};
  return kKinds;
}

const WorkloadKind& find_workload(std::string_view name) {
  std::vector<std::string_view> names;
  for (const WorkloadKind* kind : workload_kinds()) {
    if (kind->name == name) return *kind;
    names.push_back(kind->name);
  }
  throw ConfigurationError{
      fmt::format("there is no workload {:?}; choose from {}", name, fmt::join(names, ", "))};
}

}  // namespace tessera::workloads
