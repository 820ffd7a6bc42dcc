#pragma once

// Containers in the heap, and more for strings. docs/containers.md is their manual. They are not in
// heap.hpp, so that a program which has a Vector of its own need not meet ours.

#include <tessera/runtime/heap.hpp>

#pragma GCC visibility push(default)
#include <tessera/runtime/containers/blocking_queue.hpp>
#include <tessera/runtime/containers/deque.hpp>
#include <tessera/runtime/containers/hash_map.hpp>
#include <tessera/runtime/containers/sort.hpp>
#include <tessera/runtime/containers/strings.hpp>
#include <tessera/runtime/containers/vector.hpp>
#include <tessera/runtime/containers/weak_map.hpp>
#pragma GCC visibility pop

namespace tessera {

using internals::BlockingQueue;
using internals::concat;
using internals::Deque;
using internals::format;
using internals::HashMap;
using internals::HashSet;
using internals::IdentityMap;
using internals::IdentitySet;
using internals::join;
using internals::sort;
using internals::substr;
using internals::Vector;
using internals::WeakMap;

}  // namespace tessera
