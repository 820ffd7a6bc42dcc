#include <fmt/format.h>

#include <tessera/regions/errors.hpp>
#include <tessera/runtime/collectors/generational/generational.hpp>
#include <tessera/runtime/collectors/mark_compact/mark_compact.hpp>
#include <tessera/runtime/collectors/mark_sweep/mark_sweep.hpp>
#include <tessera/runtime/collectors/none/none.hpp>
#include <tessera/runtime/collectors/policy/policies.hpp>
#include <tessera/runtime/collectors/refcount/refcount.hpp>
#include <tessera/runtime/collectors/regional/regional.hpp>
#include <tessera/runtime/collectors/registry.hpp>
#include <tessera/runtime/collectors/semispace/semispace.hpp>

namespace tessera {

std::deque<CollectorKind> CollectorKind::built_in() {
  return {regional_kind(),     semispace_kind(), mark_sweep_kind(), mark_compact_kind(),
          generational_kind(), refcount_kind(),  none_kind()};
}

Configuration::Configuration(const HeapOptions& given)
    : options{resolve(given)},
      collector{&Catalogue<CollectorKind>::find(options.collector)},
      properties{collector->configure(options)} {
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

}  // namespace tessera
