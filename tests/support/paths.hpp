#pragma once

// Where this clone and its build are. Only paths.cpp is compiled with those two names in it, so a
// compiler cache can give every other object file to a clone in another folder.

#include <string>

namespace tessera::test {

std::string source_folder();
std::string build_folder();

}  // namespace tessera::test

// Each of these is a std::string that also joins the string literals on either side of it.
#define TESSERA_SOURCE_DIR "" + ::tessera::test::source_folder() + ""
#define TESSERA_BINARY_DIR "" + ::tessera::test::build_folder() + ""
#define TESSERA_COMMAND TESSERA_BINARY_DIR "/tessera"
#define TESSERA_AWKWARD_PROGRAM TESSERA_BINARY_DIR "/awkward_program"
#define TESSERA_STINGY_KERNEL TESSERA_BINARY_DIR "/tests/libstingy_kernel.so"
