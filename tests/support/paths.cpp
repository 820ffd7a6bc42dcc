#include <tessera/tests/support/paths.hpp>

namespace tessera::test {

std::string source_folder() { return SOURCE_FOLDER; }
std::string build_folder() { return BUILD_FOLDER; }

}  // namespace tessera::test
