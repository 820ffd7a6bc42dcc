#pragma once

#include <tessera/runtime/collectors/refcount/counter.hpp>

namespace tessera::refcount {

/// Checks the heap, that each slot is armed or logged just if its object has a count, and that
/// each object has a count for every armed slot that refers to it.
void verify_counts(Toolkit& toolkit, Counts& counts, Pause& pause);

}  // namespace tessera::refcount
