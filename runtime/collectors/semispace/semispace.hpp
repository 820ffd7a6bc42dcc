#pragma once

#include <tessera/runtime/collectors/toolkit/toolkit.hpp>

namespace tessera {

std::unique_ptr<Collector> make_semispace(Toolkit& toolkit);

}  // namespace tessera
