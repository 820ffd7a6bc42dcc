#pragma once

#include <tessera/runtime/collectors/toolkit/collector_kind.hpp>

namespace tessera {

CollectorKind regional_kind();

}  // namespace tessera
