#pragma once

// Finalizers and cleanup actions, as a program sees them. docs/life-cycle.md gives their rules.

#include <tessera/runtime/events/records.hpp>
#include <tessera/runtime/mutators/roots.hpp>

namespace tessera::internals {

/// Finalizers and cleanup actions together.
struct FinalizerCounts {
  std::uint64_t queued = 0;
  std::uint64_t run = 0;
  std::uint64_t threw = 0;    // of those that ran
  std::uint64_t skipped = 0;  // queued, or still registered, when finalization stopped
};

/// Runs `action` on the finalizer thread, once, after `object` has died. The action must not hold
/// the object, or it never dies. May collect.
void register_cleanup(Mutator& m, Ptr<Object> object, std::function<void(Mutator&)> action);

/// Waits, inside `blocking`, until the F-Queue is empty and its last finalizer has returned. False
/// if the time ran out first, and at once on the finalizer thread itself.
bool wait_for_finalizers(Mutator& m, Duration timeout = Duration::max());

}  // namespace tessera::internals
