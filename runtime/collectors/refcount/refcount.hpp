#pragma once

#include <tessera/runtime/collectors/toolkit/collector_kind.hpp>

namespace tessera {

CollectorKind refcount_kind();

}  // namespace tessera
