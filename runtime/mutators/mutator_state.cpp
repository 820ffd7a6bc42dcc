#include <tessera/runtime/mutators/mutator_state.hpp>

namespace tessera {
namespace {
constinit thread_local MutatorState* running = nullptr;
}

MutatorState* running_mutator() { return running; }

void set_running_mutator(MutatorState* mutator) {
  running = mutator;
  StoreLog::make_current(mutator != nullptr ? &mutator->log : nullptr);
  CardBarrier::make_current(mutator != nullptr ? &mutator->cards : nullptr);
}

}  // namespace tessera
