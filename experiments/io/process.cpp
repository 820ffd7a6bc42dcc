#include <csignal>
#include <cstring>
#include <future>

#include <boost/algorithm/string.hpp>
#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <tessera/experiments/io/process.hpp>
#include <tessera/experiments/io/table.hpp>
#include <tessera/regions/errors.hpp>

namespace tessera::experiments {
namespace {

[[noreturn]] void refuse_start(const std::string& program, int error) {
  throw ConfigurationError{
      fmt::format("cannot start {:?}: {}", program, std::generic_category().message(error))};
}

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

/// `open_files` arranges the child's standard streams. It starts with no signal blocked.
pid_t spawn(Command command, const std::function<void(posix_spawn_file_actions_t*)>& open_files,
            bool leads_group = true) {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!command.environment.contains({*entry, std::strcspn(*entry, "=")}))
      variables.emplace_back(*entry);
  }
  for (const auto& [name, value] : command.environment)
    variables.push_back(fmt::format("{}={}", name, value));

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  open_files(&files);
  if (!command.directory.empty())
    posix_spawn_file_actions_addchdir_np(&files, command.directory.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGINT);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(
      &attributes,
      POSIX_SPAWN_SETSIGMASK | (leads_group ? POSIX_SPAWN_SETPGROUP : POSIX_SPAWN_SETSIGDEF));

  // A child inherits the timer slack of the thread that starts it. Zero restores the default.
  if (command.wakes_promptly) prctl(PR_SET_TIMERSLACK, 1UL);
  pid_t child = 0;
  const int error = posix_spawnp(&child, command.words.front().c_str(), &files, &attributes,
                                 c_strings(command.words).data(), c_strings(variables).data());
  if (command.wakes_promptly) prctl(PR_SET_TIMERSLACK, 0UL);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) refuse_start(command.words.front(), error);
  return child;
}

Duration duration_of(timeval time) {
  return std::chrono::seconds{time.tv_sec} + std::chrono::microseconds{time.tv_usec};
}

/// Waits for a child, or for any in a group, and adds what it used. Nothing if there is none.
std::optional<int> reap(pid_t which, Ending& ending) {
  int status = 0;
  rusage usage{};
  if (wait4(which, &status, 0, &usage) < 0) return {};
  ending.cpu += duration_of(usage.ru_utime) + duration_of(usage.ru_stime);
  ending.peak_rss_bytes =
      std::max(ending.peak_rss_bytes, static_cast<std::size_t>(usage.ru_maxrss) * 1_KiB);
  return status;
}

}  // namespace

Guardian::Guardian(const std::string& remedy, const std::string& argument) {
  if (pipe2(pipe_.data(), O_CLOEXEC) != 0) refuse_start("a pipe", errno);
  const std::string script = fmt::format("read told && ! read all_is_well && {}", remedy);
  id_ = spawn({{"/bin/sh", "-c", script, "guardian", argument}}, [&](auto* files) {
    posix_spawn_file_actions_adddup2(files, pipe_[0], STDIN_FILENO);
    posix_spawn_file_actions_addclose(files, STDOUT_FILENO);
    posix_spawn_file_actions_addclose(files, STDERR_FILENO);
  });
}

Guardian::~Guardian() {
  dprintf(pipe_[1], "\n\n");
  for (const int end : pipe_) close(end);
  waitpid(id_, nullptr, 0);
}

void Guardian::arm(int told) const { dprintf(pipe_[1], "%d\n", told); }

TemporaryFolder::TemporaryFolder(const Path& parent)
    : path_{make_unique_folder(parent)}, guardian_{R"(sleep 1 && rm -rf "$1")", path_} {
  guardian_.arm();  // its second is for a run that is being killed, and may still write here
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  remove_all(path_, ignored);
}

Ending execute(const Command& command, const Path& folder) {
  prctl(PR_SET_CHILD_SUBREAPER, 1UL);  // so that a server outlives its script as our child
  const Guardian guardian{
      "kill -9 -$told"};  // or a server that is left over spoils every later run
  Ending ending{.start = Clock::now()};
  const pid_t child = spawn(command, [&](auto* files) {
    constexpr int kCreate = O_WRONLY | O_CREAT | O_TRUNC;
    posix_spawn_file_actions_addopen(files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(files, STDOUT_FILENO, (folder / "stdout").c_str(), kCreate,
                                     0666);
    posix_spawn_file_actions_addopen(files, STDERR_FILENO, (folder / "stderr").c_str(), kCreate,
                                     0666);
  });
  guardian.arm(child);

  std::promise<int> exit;
  std::future<int> status = exit.get_future();
  const std::future<void> all_gone = std::async(std::launch::async, [&] {
    exit.set_value(reap(child, ending).value_or(-1));
    while (reap(-child, ending)) {
    }
  });
  for (auto deadline = ending.start + command.stop_after; deadline > ending.end;) {
    ending.was_stopped = status.wait_until(deadline) == std::future_status::timeout;
    ending.end = Clock::now();
    if (!ending.was_stopped) break;
    if (command.reprieve) deadline = command.reprieve();
  }
  if (command.before_stop) command.before_stop();
  kill(-child, SIGTERM);
  if (all_gone.wait_for(command.grace) == std::future_status::timeout) kill(-child, SIGKILL);
  all_gone.wait();

  ending.set_status(status.get());
  return ending;
}

int start_in_foreground(const Command& command) {
  return spawn(command, [](auto* /*files*/) {}, false);
}

void Ending::set_status(int code) {
  was_signalled = WIFSIGNALED(code);
  status = was_signalled ? WTERMSIG(code) : WEXITSTATUS(code);
}

std::string last_words(const Path& folder) {
  constexpr std::uintmax_t kMostQuoted = 400;
  std::ifstream errors = open_input(folder / "stderr");
  const std::uintmax_t size = file_size(folder / "stderr");
  errors.seekg(static_cast<std::streamoff>(size - std::min(size, kMostQuoted)));
  std::string tail = boost::trim_copy(printable({std::istreambuf_iterator<char>{errors}, {}}));
  if (tail.starts_with("tessera: ")) boost::erase_first(tail, "tessera: ");
  return tail;
}

std::string Ending::explanation(const Path& folder) const {
  const std::string tail = last_words(folder);
  return fmt::format("{} {}{}{}", was_signalled ? "signal" : "exit status", status,
                     tail.empty() ? "" : ": ", tail);
}

std::string shell_word(const std::string& word) {
  const auto is_plain = boost::is_alnum() || boost::is_any_of("_./,:-");
  if (!word.empty() && boost::all(word, is_plain)) return word;
  return "'" + boost::replace_all_copy(word, "'", R"('\'')") + "'";
}

Path own_executable() { return std::filesystem::read_symlink("/proc/self/exe"); }

}  // namespace tessera::experiments
