#include <array>
#include <mutex>

#include <fmt/format.h>

#include <tessera/barriers/loads/load_barrier.h>
#include <tessera/barriers/loads/program_files.hpp>
#include <tessera/regions/errors.hpp>
#include <tessera/regions/object/address.hpp>

// runtime/c/objects.h reads the first if it has the load barrier, and otherwise the second.
extern "C" {
[[gnu::visibility("default")]] constinit char* tessera_private_guarded_base = nullptr;
[[gnu::visibility("default")]] constinit char* tessera_private_base = nullptr;
}

namespace tessera::internals {

namespace {

constexpr std::string_view kAdvice =
    "compile every file that includes Tessera's headers again, with -DTESSERA_LOAD_BARRIER";

// Files announce themselves before any other initializer has run.
constinit struct {
  std::mutex mutex;
  bool has_file_with_barrier = false;
  std::array<char, 256> file_without{};  // a copy, since its library may be unloaded
  unsigned requirements = 0;
} program;

// Other threads may be reading them, so they are written only to change them.
void set_bases() {
  char* const base = reinterpret_cast<char*>(base_of_heaps);
  char* const unguarded = program.requirements == 0 ? base : nullptr;
  if (tessera_private_guarded_base != base) tessera_private_guarded_base = base;
  if (tessera_private_base != unguarded) tessera_private_base = unguarded;
}

}  // namespace

LoadBarrierRequirement::LoadBarrierRequirement(std::string_view collector) {
  const std::scoped_lock lock{program.mutex};
  if (program.file_without.front() != 0 || !program.has_file_with_barrier) {
    throw ConfigurationError{fmt::format(
        "the collector {} needs a load barrier, and {} was compiled with none; {}", collector,
        program.file_without.front() != 0 ? program.file_without.data() : "this program", kAdvice)};
  }
  ++program.requirements;
  set_bases();
}

LoadBarrierRequirement::~LoadBarrierRequirement() {
  const std::scoped_lock lock{program.mutex};
  --program.requirements;
  set_bases();
}

void publish_base_of_heaps() {
  const std::scoped_lock lock{program.mutex};
  set_bases();
}

}  // namespace tessera::internals

void tessera_private_announce(bool has_load_barrier, const char* file) {
  using namespace tessera::internals;
  const std::scoped_lock lock{program.mutex};
  program.has_file_with_barrier |= has_load_barrier;
  if (has_load_barrier) return;
  if (program.requirements != 0) {
    fail(fmt::format("a heap needs a load barrier, and {} has just been loaded with none; {}", file,
                     kAdvice));
  }
  if (program.file_without.front() == 0)
    std::string_view{file}.copy(program.file_without.data(), program.file_without.size() - 1);
}
