// Which programs may have a heap that needs the load barrier.

#include <tessera/tests/experiments/lab/workbench.hpp>

// A sanitizer would find nothing here that the other tests do not show it.
#if !TESSERA_SANITIZED

namespace tessera::test {
namespace {

class ProgramFiles : public Workbench {
 protected:
  static constexpr const char* kOnConcurrent =
      "TESSERA_OPTIONS='--collector concurrent --young-size 256K' ";

  ProgramFiles() {
    succeed("e='" TESSERA_SOURCE_DIR
            "/docs/examples'; cp \"$e/tree.cpp\" \"$e/embedding/stack_machine.c\" .");
    write("other.c", "#include <tessera/runtime/tessera.h>\n");
  }

  /// With the shared library.
  void compile(const std::string& compiler, const std::string& arguments) const {
    succeed(fmt::format("{0} -O1 -I'{1}/include' {2} -L'{1}' -ltessera -Wl,-rpath,'{1}'", compiler,
                        TESSERA_BINARY_DIR, arguments));
  }

  void expect_refused(const std::string& program, const std::string& cause) const {
    const Outcome outcome = sh(kOnConcurrent + program);
    EXPECT_NE(outcome.status, 0);
    EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr(cause), HasSubstr("-DTESSERA_LOAD_BARRIER")));
  }
};

TEST_F(ProgramFiles, OneDefinitionIsAllThatACOrCppProgramNeeds) {
  for (const auto& [compiler, source] :
       {std::pair{"cc", "stack_machine.c"}, {TESSERA_CXX " -std=c++20", "tree.cpp"}}) {
    compile(compiler, fmt::format("{} -o plain", source));
    expect_refused("./plain", source);
    compile(compiler, fmt::format("-DTESSERA_LOAD_BARRIER {} -o guarded", source));
    EXPECT_EQ(succeed(std::string{kOnConcurrent} + "./guarded").out, succeed("./plain").out);
    EXPECT_EQ(succeed("./guarded").out, succeed("./plain").out);
  }
}

TEST_F(ProgramFiles, OneFileWithoutItIsNamedEvenIfItIsLoadedLater) {
  succeed("cc -c -fPIC -I'" TESSERA_BINARY_DIR "/include' other.c");
  compile("cc", "-DTESSERA_LOAD_BARRIER stack_machine.c other.o -o mixed");
  expect_refused("./mixed", "other.c was compiled with none");

  write("host.c", R"(#include <dlfcn.h>
#include <tessera/runtime/tessera.h>
int main(void) {
  tessera_heap* heap;
  return tessera_heap_create(NULL, &heap) != TESSERA_OK || !dlopen("./plugin.so", RTLD_NOW);
})");
  compile("cc", "-shared other.o -o plugin.so");
  compile("cc", "-DTESSERA_LOAD_BARRIER host.c -o host");
  succeed("./host");
  expect_refused("./host", "other.c has just been loaded");
}

// These declare what the headers of 0.1.0 did.
TEST_F(ProgramFiles, CodeFromOlderHeadersIsRefusedAndCannotFindTheObjects) {
  write("older.c", R"(#include <stdio.h>
int tessera_heap_create(const char*, void**), tessera_attach(void*, const char*, void**);
const char* tessera_last_message(void);
extern char* tessera_private_base;
int main(void) {
  void *heap, *thread;
  if (tessera_heap_create(NULL, &heap) || tessera_attach(heap, NULL, &thread))
    return fputs(tessera_last_message(), stderr), 1;
  puts(tessera_private_base ? "found" : "hidden");
})");
  compile("cc", "older.c -o older");
  EXPECT_EQ(succeed("./older").out, "found\n");
  expect_refused("./older", "this program was compiled with none");
  compile("cc", "-DTESSERA_LOAD_BARRIER older.c other.c -o mixed");
  EXPECT_EQ(succeed(std::string{kOnConcurrent} + "./mixed").out, "hidden\n");
}

// Otherwise the linker could give the build with the barrier a function that has none.
TEST_F(ProgramFiles, ThePlainBuildOfTheWorkloadsSharesNoFunctionWithTheOther) {
  const std::string functions = "readelf -sW '" TESSERA_BINARY_DIR
                                "/experiments/programs/libtessera_plain_programs.a' | awk "
                                "'$5 != \"LOCAL\" && ($4 == \"FUNC\" || $8 ~ /^_ZTV/) && $7 != "
                                "\"UND\" { print $8 }'";
  EXPECT_THAT(succeed(functions).out, HasSubstr("\nscheme_run.plain\n"));
  EXPECT_EQ(sh(functions + " | grep -v '[.]plain$'").out, "");
}

}  // namespace
}  // namespace tessera::test

#endif
