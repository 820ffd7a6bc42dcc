#pragma once

#include <string>

namespace tessera::internals {

/// The linker's build ID of this process's executable, in hex. That of the shared library which
/// holds Tessera follows, if there is one. A file that was linked without an ID adds nothing.
std::string build_id();

/// The commit that the library was built from, with "-dirty" if files had been changed since. Empty
/// if its source was not in git.
std::string source_commit();

/// Such as "Release, GNU 12.2.0", with any sanitizers.
std::string build_type();

}  // namespace tessera::internals
