#include <tessera/runtime/mutators/roots.hpp>
#include <tessera/runtime/world/world.hpp>

namespace tessera::detail {

GlobalTable::Cell& new_global_cell(MutatorState& mutator, RootKind kind) {
  return mutator.world.globals().acquire(kind);
}

}  // namespace tessera::detail
