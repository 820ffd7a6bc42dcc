#pragma once

#include <tessera/runtime/mutators/ptr.hpp>

namespace tessera::internals {

/// The same for an object's whole life, wherever it moves, and different for each object of a heap.
/// Zero for null. It does not collect. Throws OutOfMemory.
std::uint64_t identity_hash(Ptr<Object> object);

}  // namespace tessera::internals
