#pragma once

// The runtime lies in `tessera::internals`, and runtime/public_names.hpp brings out only what a
// program needs. One who writes a collector, a policy or a barrier needs the rest too. So the
// headers that register those include this one, which lets every name be found in `tessera`.

namespace tessera {
namespace internals {}
using namespace internals;
}  // namespace tessera
