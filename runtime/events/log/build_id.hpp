#pragma once

#include <string>

namespace tessera {

/// The linker's build ID of this process's executable, in hex. That of the shared library which
/// holds Tessera follows, if there is one. A file that was linked without an ID adds nothing.
std::string build_id();

}  // namespace tessera
