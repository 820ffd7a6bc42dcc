#include <csignal>

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <tessera/experiments/traces/agent/folder.hpp>
#include <tessera/experiments/traces/record/agent_files.hpp>
#include <tessera/experiments/traces/record/recorded_program.hpp>
#include <tessera/regions/errors.hpp>
#include <tessera/regions/os/blocked_signals.hpp>

namespace tessera::traces {
namespace {

using experiments::Command;
using experiments::Path;

constexpr std::chrono::seconds kSlowestStart{2};

std::vector<std::string> jvm_flags(const Path& folder) {
  return {
      fmt::format("-agentpath:{}={}", (folder / agent_folder::kLibrary).string(), folder.string()),
      // The optimising compiler replaces some of the JDK's methods by code that has no hooks.
      "-XX:TieredStopAtLevel=1",
      // An archive of classes brings objects into the heap with no hook.
      "-Xshare:off",
      // Dead space that a full collection left would be counted as live objects.
      "-XX:MarkSweepDeadRatio=0",
      // Soft references age by the clock, and the program is about this much slower.
      "-XX:SoftRefLRUPolicyMSPerMB=20000",
      // Each collection goes through all the tags, so a checkpoint's must not shrink the heap.
      "-XX:MaxHeapFreeRatio=100", "--add-modules=jdk.management"};
}

Command with_agent(const std::vector<std::string>& words, const Path& folder) {
  const std::vector<std::string> flags = jvm_flags(folder);
  Command command{words};
  if (Path{words.front()}.filename() == "java") {
    command.words.insert(command.words.begin() + 1, flags.begin(), flags.end());
  } else {
    experiments::write_text(folder / agent_folder::kUnderScript, "");
    // A script passes this on to its JVM, which says so on standard error.
    const char* const given = std::getenv("JAVA_TOOL_OPTIONS");  // NOLINT(concurrency-mt-unsafe)
    command.environment["JAVA_TOOL_OPTIONS"] =
        fmt::format("{} \"{}\"", given != nullptr ? given : "", fmt::join(flags, "\" \""));
  }
  return command;
}

/// The JVM that has the agent, or zero if there is none yet or it has ended.
pid_t recorded_jvm(const Path& folder) {
  const Path claim = folder / agent_folder::kClaim;
  pid_t jvm = 0;
  std::ifstream{claim} >> jvm;
  if (jvm == 0) return 0;
  const int file = open(claim.c_str(), O_RDONLY | O_CLOEXEC);
  const bool has_ended = flock(file, LOCK_SH | LOCK_NB) == 0;
  close(file);
  return has_ended ? 0 : jvm;
}

/// A key of the terminal has sent its signal to the program too. A hangup may have come only here.
bool is_for_program(const siginfo_t& signal) {
  if (signal.si_signo == 0 || signal.si_signo == SIGCHLD) return false;
  return signal.si_signo == SIGHUP || signal.si_code != SI_KERNEL;
}

}  // namespace

ProgramEnding run_with_agent(const std::vector<std::string>& command, const Path& journal,
                             Duration duration, const std::function<void()>& on_tick) {
  const experiments::TemporaryFolder folder;
  const auto has = [&](const char* name) { return exists(folder.path() / name); };
  write_agent_files(folder.path());
  create_symlink(absolute(journal), folder.path() / agent_folder::kJournal);

  const BlockedSignals signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD};
  ProgramEnding ending{{.start = Clock::now()}};
  pid_t child = experiments::start_in_foreground(with_agent(command, folder.path()));
  // A script may end before its JVM has started, and may not pass a signal on.
  const auto may_yet_start = [&] {
    return has(agent_folder::kUnderScript) && !has(agent_folder::kClaim) &&
           Clock::now() < ending.end + kSlowestStart;
  };
  auto begun = ending.start;
  for (; child != 0 || may_yet_start() || recorded_jvm(folder.path()) != 0; on_tick()) {
    const siginfo_t signal = signals.take({0, 200'000'000});
    if (int status = 0; child != 0 && waitpid(child, &status, WNOHANG) == child) {
      child = 0;
      ending.set_status(status);
      ending.end = Clock::now();
    }
    const pid_t jvm = recorded_jvm(folder.path());
    const pid_t target = jvm != 0 ? jvm : child;
    if (target == 0) continue;
    if (is_for_program(signal)) kill(target, signal.si_signo);
    // The time counts from the first checkpoint, since before that SIGTERM would leave nothing.
    if (jvm != 0 && !has(agent_folder::kFailed) && (!exists(journal) || is_empty(journal)))
      begun = Clock::now();
    if (duration != Duration{} && !ending.was_stopped && Clock::now() - begun >= duration) {
      ending.was_stopped = true;
      kill(target, SIGTERM);
    }
  }
  ending.end = Clock::now();
  ending.has_agent_failed = has(agent_folder::kFailed);
  ending.had_program = has(agent_folder::kHasProgram);
  ending.had_other_jvms = has(agent_folder::kOtherJvms);
  return ending;
}

}  // namespace tessera::traces
