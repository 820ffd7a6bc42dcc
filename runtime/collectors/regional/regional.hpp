#pragma once

#include <tessera/runtime/collectors/toolkit/toolkit.hpp>

namespace tessera {

std::unique_ptr<Collector> make_regional(Toolkit& toolkit);

}  // namespace tessera
