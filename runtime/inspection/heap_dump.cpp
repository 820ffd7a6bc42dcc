#include <csignal>
#include <filesystem>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <tessera/regions/os/blocked_signals.hpp>
#include <tessera/runtime/events/log/event_log.hpp>
#include <tessera/runtime/inspection/heap_dump.hpp>
#include <tessera/runtime/inspection/hprof/writer.hpp>
#include <tessera/runtime/inspection/links.hpp>

namespace tessera::internals {
namespace {

namespace fs = std::filesystem;

int or_throw(int result) {
  if (result < 0) throw std::system_error{errno, std::generic_category()};
  return result;
}

/// A file that is removed unless it is finished.
class Draft : detail::NonCopyable {
 public:
  /// An empty name is that of a device or a pipe, which stays.
  Draft(int file, std::string name) : file_{file}, name_{std::move(name)} {}
  ~Draft() {
    if (file_ >= 0) ::close(file_);
    if (!name_.empty()) ::unlink(name_.c_str());
  }

  // An exception must not leave the pause.
  void write(Mutator& m) {
    World& world = m.state().world;
    std::exception_ptr error;
    inspect(m, "dump", [&](Pause& pause) {
      try {
        // A pipe with no reader, or the limit on a file's size, must fail the write and not end the
        // process.
        const BlockedSignals signals{SIGPIPE, SIGXFSZ};
        hprof::write_dump(file_, world, pause);
      } catch (const std::exception&) {
        error = std::current_exception();
      }
    });
    if (error) std::rethrow_exception(error);
    m.blocking([&] { or_throw(::close(std::exchange(file_, -1))); });
  }

  void keep() { name_.clear(); }

 private:
  int file_;
  std::string name_;
};

/// Makes a file that was not there, with a number in its name if need be.
int create_beside(const std::string& wanted, std::string& name) {
  for (int number = 1;; ++number) {
    name = number == 1 ? wanted : labelled_path(wanted, std::to_string(number));
    const int file = ::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file >= 0 || errno != EEXIST) return or_throw(file);
  }
}

bool dump_if_stream(Mutator& m, const std::string& path) {
  if (std::error_code missing; !fs::is_other(path, missing)) return false;
  Draft{m.blocking([&] { return or_throw(::open(path.c_str(), O_WRONLY | O_CLOEXEC)); }), ""}.write(
      m);
  return true;
}

}  // namespace

void dump_heap(Mutator& m, const std::string& path) try {
  if (dump_if_stream(m, path)) return;
  if (path.empty() || fs::is_directory(path))
    throw std::system_error{path.empty() ? ENOENT : EISDIR, std::generic_category()};
  const std::string target = fs::weakly_canonical(path);
  std::string name;
  const int file = m.blocking([&] { return create_beside(target + ".part", name); });
  Draft draft{file, name};
  draft.write(m);
  m.blocking([&] { fs::rename(name, target); });
  draft.keep();
} catch (const std::system_error& error) {
  throw std::system_error{error.code(), fmt::format("cannot write the heap dump {:?}", path)};
}

void dump_heap_for_shortage(Mutator& m) noexcept {
  std::string name;
  try {
    fs::path wanted = with_process_id(m.state().world.options().heap_dump_path);
    if (wanted.empty() || fs::is_directory(wanted))
      wanted /= fmt::format("tessera_pid{}.hprof", getpid());
    name = wanted;
    if (!dump_if_stream(m, name)) {
      const int file = m.blocking([&] { return create_beside(wanted, name); });
      Draft draft{file, name};
      draft.write(m);
      draft.keep();
    }
    std::fprintf(stderr, "tessera: out of memory; the heap was dumped to %s\n", name.c_str());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tessera: out of memory; cannot write the heap dump %s: %s\n",
                 name.c_str(), error.what());
  }
}

}  // namespace tessera::internals
