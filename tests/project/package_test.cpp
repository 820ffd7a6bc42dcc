// What `cmake --install`, CPack and FetchContent give to a project outside the tree.

#include <fmt/format.h>

#include <tessera/tests/experiments/lab/workbench.hpp>

// A sanitizer would find nothing here that the other tests do not show it.
#if !TESSERA_SANITIZED

namespace tessera::test {
namespace {

constexpr const char* kSum = "the sum is 4499998500000\n";

class Package : public Workbench {
 protected:
  /// It is then moved, since nothing may depend on where it was put.
  void install() const {
    succeed("cmake --install '" TESSERA_BINARY_DIR "' --prefix \"$PWD/first\" && mv first usr");
    succeed("cp -r usr/share/doc/tessera/docs/examples .");
  }

  void build(const std::string& folder, const std::string& flags = "") const {
    succeed(
        fmt::format("cmake -S {0} -B {0}/build -G Ninja -DCMAKE_PREFIX_PATH=\"$PWD/usr\" {1} && "
                    "cmake --build {0}/build",
                    folder, flags));
  }
};

TEST_F(Package, ServesACProgramThroughCMakeAndThroughPkgConfig) {
  install();
  build("examples/embedding");
  EXPECT_EQ(succeed("examples/embedding/build/stack_machine").out, kSum);

  const std::string compile =
      "export PKG_CONFIG_PATH=$(dirname $(find \"$PWD/usr\" -name tessera.pc)); "
      "cc -std=c11 -O2 -Wall -Wextra -Wpedantic -Werror examples/embedding/stack_machine.c ";
  succeed(compile +
          "-o shared $(pkg-config --cflags --libs tessera) -Wl,-rpath,$(pkg-config "
          "--variable=libdir tessera)");
  EXPECT_EQ(succeed("./shared").out, kSum);
  EXPECT_THAT(succeed("ldd shared").out, HasSubstr("libtessera.so"));
  succeed(compile +
          "-o static $(pkg-config --static --cflags --libs tessera | sed "
          "s/-ltessera/-l:libtessera.a/)");
  EXPECT_EQ(succeed("./static").out, kSum);
  EXPECT_THAT(succeed("ldd static").out, testing::Not(HasSubstr("libtessera")));
}

TEST_F(Package, ServesACppProgramStaticOrSharedAndWithHiddenSymbols) {
  install();
  write("examples/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.25)
project(Mine CXX)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
find_package(Tessera REQUIRED)
add_library(objects OBJECT unloading.cpp)
target_link_libraries(objects PRIVATE Tessera::tessera)
foreach(library IN ITEMS tessera shared)
  add_executable(with_${library} $<TARGET_OBJECTS:objects>)
  target_link_libraries(with_${library} PRIVATE Tessera::${library})
endforeach())");
  build("examples");
  const std::string expected = succeed("sed -n 's|^// Prints: ||p' examples/unloading.cpp").out;
  EXPECT_EQ(succeed("examples/build/with_tessera").out, expected);
  EXPECT_EQ(succeed("examples/build/with_shared").out, expected);
  EXPECT_EQ(sh("grep -rlE '#include <(fmt|boost|nlohmann|CLI|tbb|oneapi|numa)' usr/include").out,
            "");
}

TEST_F(Package, TheLibraryLeavesMallocAndSignalsToItsHost) {
  const std::string library = " '" TESSERA_BINARY_DIR "/libtessera.so'";
  const std::string defined = succeed("nm -D --defined-only --just-symbols" + library).out;
  EXPECT_THAT(defined, HasSubstr("\ntessera_heap_create\n"));
  for (const char* symbol : {"\nmalloc\n", "\nfree\n", "\n_Znwm\n"})
    EXPECT_THAT(defined, testing::Not(HasSubstr(symbol)));
  EXPECT_THAT(succeed("ldd" + library).out, testing::Not(HasSubstr("malloc")));

  // glibc takes two signals of its own when the first thread starts.
  write("status.scm",
        "(make-vector 20000000) (collect-garbage) (open-output-string)"
        "(let ((port (open-input-file \"/proc/self/status\")))"
        "  (do ((line (read-line port) (read-line port))) ((eof-object? line))"
        "    (display line) (newline)))");
  const std::string caught = succeed("tessera-scheme status.scm | sed -n 's/^SigCgt:.//p'").out;
  EXPECT_EQ(std::stoull(caught, nullptr, 16) & ~(3ULL << 31), 0U);
}

TEST_F(Package, TheDebHasACommandThatRunsReportsAndRecords) {
  succeed("cpack --config '" TESSERA_BINARY_DIR
          "/CPackConfig.cmake' -B . -D CPACK_DEBIAN_COMPRESSION_TYPE=zstd");
  EXPECT_THAT(
      succeed("dpkg-deb --field tessera_*.deb Depends").out,
      testing::AllOf(HasSubstr("gnuplot"), HasSubstr("libjemalloc2"), HasSubstr("libtbb12")));
  succeed(
      "dpkg-deb --extract tessera_*.deb root && root/usr/bin/tessera run tiny.toml --events "
      "gc.jsonl");
  succeed("root/usr/bin/tessera report gc.jsonl --out run.html");
  EXPECT_THAT(read("run.html"), HasSubstr("<svg"));
  succeed(
      "root/usr/bin/tessera record --out a.trace -- java -version && root/usr/bin/tessera run "
      "a.trace");
  write("hello.scm", "(display (map square '(1 2 3)))");
  EXPECT_EQ(succeed("root/usr/bin/tessera-scheme hello.scm").out, "(1 4 9)");
}

// It compiles the whole library.
class ExhaustivePackage : public Package {};

TEST_F(ExhaustivePackage, FetchContentTakesItFromAGitUrl) {
  succeed(
      "mkdir origin && cd origin && git init -q -b main && "
      "for part in CMakeLists.txt cmake regions barriers runtime; do cp -r '" TESSERA_SOURCE_DIR
      "'/$part .; done && "
      "git add . && git -c user.name=test -c user.email=test@localhost commit -qm library");
  succeed("cp -r '" TESSERA_SOURCE_DIR "/docs/examples/embedding' mine");
  write("mine/CMakeLists.txt", fmt::format(R"(cmake_minimum_required(VERSION 3.25)
project(Mine C CXX)
include(FetchContent)
FetchContent_Declare(Tessera GIT_REPOSITORY "file://{}" GIT_TAG main)
FetchContent_MakeAvailable(Tessera)
add_executable(stack_machine stack_machine.c)
target_link_libraries(stack_machine PRIVATE Tessera::tessera))",
                                           file("origin")));
  build("mine");
  EXPECT_EQ(succeed("mine/build/stack_machine").out, kSum);
}

}  // namespace
}  // namespace tessera::test

#endif
