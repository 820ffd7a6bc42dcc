#include <tessera/experiments/traces/format/graph_checksum.hpp>
#include <tessera/experiments/traces/replay/trace_copy.hpp>
#include <tessera/runtime/c/c_thread.hpp>
#include <tessera/workloads/workload.hpp>

namespace tessera::traces {

TraceCopy::TraceCopy(Mutator& m, const TraceFile& trace, std::span<const ReplayType> defined_types)
    : file{trace},
      types{defined_types},
      registers(trace.contents().registers),
      register_types(registers.size()),
      progress{trace.contents().threads.size()} {
  const auto scan = [](tessera_visitor* visitor, void* data) {
    auto& roots = *static_cast<std::vector<tessera_ref>*>(data);
    tessera_visit(visitor, roots.data(), roots.size());
  };
  CThread thread{m};
  if (tessera_add_scanner(&thread, "a trace's registers", scan, &registers, &scanner_) !=
      TESSERA_OK)
    throw std::bad_alloc{};
}

TraceCopy::~TraceCopy() { tessera_remove_scanner(scanner_); }

std::uint64_t TraceCopy::checksum() const {
  // Each type has a name at an address of its own, even where two names are the same.
  std::unordered_map<const char*, const ReplayType*> by_name;
  const auto type_of = [&](tessera_ref object) {
    const ReplayType*& known = by_name[tessera_type_name(object)];
    for (std::size_t i = 0; known == nullptr; ++i) {
      workloads::require(i < types.size(), "an object has a type that is not the trace's");
      if (types[i].is_type_of(object)) known = &types[i];
    }
    return known;
  };
  GraphChecksum sum;
  for (const tessera_ref root : registers) sum.add_edge(root);
  while (const auto next = sum.next()) {
    const auto object = static_cast<tessera_ref>(*next);
    const ReplayType* const type = type_of(object);
    sum.add(static_cast<std::uint64_t>(type - types.data()));
    sum.add(type->is_array() ? tessera_length(object) : 0);
    for (const tessera_ref& slot : type->slots_of(object)) sum.add_edge(tessera_load(&slot));
  }
  return sum.value();
}

}  // namespace tessera::traces
