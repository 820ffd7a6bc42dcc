#include <fmt/format.h>

#include <tessera/experiments/traces/agent/folder.hpp>
#include <tessera/experiments/traces/record/agent_files.hpp>
#include <tessera/regions/errors.hpp>
#include <tessera/regions/internal_names.hpp>

// The assembler copies in a file that the build has made.
#define TESSERA_EMBED(symbol, file)                                                                \
  asm(".pushsection .rodata\n" #symbol ": .incbin \"" TESSERA_AGENT_FOLDER "/" file "\"\n" #symbol \
      "_end:\n.popsection");                                                                       \
  extern "C" [[gnu::visibility("hidden")]] const char symbol[], symbol##_end[]

// NOLINTBEGIN(*-avoid-c-arrays,bugprone-macro-parentheses)
TESSERA_EMBED(tessera_agent_library, "agent.so");
TESSERA_EMBED(tessera_agent_rewriter, "rewriter.jar");
TESSERA_EMBED(tessera_agent_hooks, "hooks/java/lang/TesseraHooks.class");
// NOLINTEND(*-avoid-c-arrays,bugprone-macro-parentheses)

namespace tessera::traces {

void write_agent_files(const experiments::Path& folder) {
  if (!std::filesystem::exists(TESSERA_ASM_JAR)) {
    throw ConfigurationError{
        fmt::format("recording needs {}, which is in Debian's libasm-java", TESSERA_ASM_JAR)};
  }
  using experiments::write_text;
  write_text(folder / agent_folder::kLibrary, {tessera_agent_library, tessera_agent_library_end});
  write_text(folder / agent_folder::kRewriter,
             {tessera_agent_rewriter, tessera_agent_rewriter_end});
  write_text(folder / agent_folder::kHooks, {tessera_agent_hooks, tessera_agent_hooks_end});
}

}  // namespace tessera::traces
