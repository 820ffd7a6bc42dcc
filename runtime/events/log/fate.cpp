#include <csignal>
#include <cstdlib>
#include <mutex>
#include <tuple>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <tessera/runtime/events/log/fate.hpp>

namespace tessera::internals {
namespace {

int fate_file = -1;
pid_t fate_owner = 0;  // A forked child inherits the handlers, and must not speak for its parent.

void tell_fate(bool was_signalled, int status) {
  const Fate fate{was_signalled, static_cast<std::uint8_t>(status)};
  if (getpid() == fate_owner) std::ignore = pwrite(fate_file, &fate, sizeof fate, 0);
}

void tell_and_die(int number) {
  tell_fate(true, number);
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void watch_for_the_end(const char* folder) {
  fate_owner = getpid();
  fate_file = open(fmt::format("{}/fate.{}", folder, fate_owner).c_str(),
                   O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  std::ignore = lockf(fate_file, F_TLOCK, 0);
  on_exit([](int status, void*) { tell_fate(false, status); }, nullptr);
  for (const int number : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP, SIGPIPE,
                           SIGHUP, SIGINT, SIGTERM}) {
    struct sigaction present{};
    sigaction(number, nullptr, &present);
    if (present.sa_handler == SIG_DFL) std::signal(number, tell_and_die);
  }
}

}  // namespace

void tell_fate_if_asked() {
  static std::once_flag once;
  const char* const folder = std::getenv(kFatesVariable);  // NOLINT(concurrency-mt-unsafe)
  if (folder != nullptr) std::call_once(once, watch_for_the_end, folder);
}

}  // namespace tessera::internals
