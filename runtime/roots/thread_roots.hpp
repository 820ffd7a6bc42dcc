#pragma once

#include <tessera/runtime/roots/global_table.hpp>
#include <tessera/runtime/roots/local_stack.hpp>

namespace tessera::internals {

/// The roots that belong to one thread.
struct ThreadRoots {
  /// Null if this thread is not attached, or is inside `blocking`.
  static inline constinit thread_local ThreadRoots* running = nullptr;

  LocalStack locals;
  GlobalTable::Recent recent_globals;
};

}  // namespace tessera::internals
