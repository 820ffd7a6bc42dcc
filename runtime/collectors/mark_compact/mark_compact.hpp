#pragma once

#include <tessera/runtime/collectors/toolkit/collector_kind.hpp>

namespace tessera {

CollectorKind mark_compact_kind();

}  // namespace tessera
