#include <tessera/runtime/mutators/roots.hpp>
#include <tessera/runtime/mutators/world.hpp>

namespace tessera::detail {

GlobalTable::Cell& new_global_cell(MutatorState& mutator) {
  checks::own_thread(mutator);
  return mutator.world.globals().acquire();
}

}  // namespace tessera::detail
