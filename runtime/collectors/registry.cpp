#include <fmt/format.h>

#include <tessera/regions/errors.hpp>
#include <tessera/runtime/collectors/policy/policies.hpp>
#include <tessera/runtime/collectors/registry.hpp>

namespace tessera::internals {

// Each is defined at the end of its collector's main file.
// NOLINTBEGIN(readability-redundant-declaration): only a unity build has seen them already
CollectorKind regional_kind();
CollectorKind concurrent_kind();
CollectorKind semispace_kind();
CollectorKind mark_sweep_kind();
CollectorKind mark_compact_kind();
CollectorKind generational_kind();
CollectorKind refcount_kind();
CollectorKind none_kind();
CollectorKind profiler_kind();
// NOLINTEND(readability-redundant-declaration)

namespace {

// The profiler is not in the catalogue, since it is no collector to compare with the others.
const CollectorKind& chosen_collector(const HeapOptions& options) {
  static const CollectorKind profiler = profiler_kind();
  return options.profile ? profiler : Catalogue<CollectorKind>::find(options.collector);
}

}  // namespace

std::deque<CollectorKind> CollectorKind::built_in() {
  return {regional_kind(),     concurrent_kind(),   semispace_kind(), mark_sweep_kind(),
          mark_compact_kind(), generational_kind(), refcount_kind(),  none_kind()};
}

bool needs_load_barrier(const std::string& collector) {
  return Configuration{{.collector = collector, .read_environment = false}}
      .properties.evacuates_concurrently;
}

Configuration::Configuration(const HeapOptions& given)
    : options{resolve(given)},
      collector{&chosen_collector(options)},
      properties{collector->configure(options)} {
  options.collector = collector->name;
  if (properties.needs_field_log ? options.barrier != "field"
                                 : properties.needs_barrier && options.barrier == "none") {
    throw ConfigurationError{fmt::format(
        "with these options {} needs {}, and the barrier is {}", collector->name,
        properties.needs_field_log ? "--barrier field" : "a write barrier", options.barrier)};
  }
  policy::for_each_interface([&]<class Interface>() {
    using Policies = Catalogue<policy::Kind<Interface>>;
    std::string& name = options.*Interface::kOption;
    name = (name.empty() ? Policies::all().front() : Policies::find(name)).name;
  });
}

}  // namespace tessera::internals
