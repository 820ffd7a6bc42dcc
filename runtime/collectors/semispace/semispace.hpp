#pragma once

#include <tessera/runtime/collectors/toolkit/collector_kind.hpp>

namespace tessera {

CollectorKind semispace_kind();

}  // namespace tessera
