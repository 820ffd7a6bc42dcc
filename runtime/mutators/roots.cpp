#include <tessera/runtime/mutators/roots.hpp>
#include <tessera/runtime/world/world.hpp>

namespace tessera::internals {

GlobalTable::Cell& detail::new_global_cell(MutatorState& mutator, RootKind kind) {
  return mutator.world.globals().acquire(kind);
}

HostRoots::HostRoots(Mutator& m, std::string name, std::function<void(RootVisitor&)> scan)
    : world_{m.state().world},
      place_{world_.host_roots().add({std::move(name), std::move(scan)})} {}

// A running thread keeps pauses away by itself.
HostRoots::~HostRoots() {
  if (is_forked_child()) return;
  std::unique_lock no_pause{world_.safepoints().coordinator(), std::defer_lock};
  if (running_mutator() == nullptr) {
    no_pause.lock();
  } else if (&running_mutator()->world != &world_) {
    fail("a scanner was removed by a thread that is running in another heap, and not blocking");
  }
  world_.host_roots().remove(place_);
}

}  // namespace tessera::internals
