#include <csignal>
#include <cstring>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <tessera/experiments/io/process.hpp>
#include <tessera/experiments/io/progress_bar.hpp>
#include <tessera/experiments/stress/episode.hpp>
#include <tessera/experiments/stress/stress_command.hpp>
#include <tessera/runtime/events/log/event_log.hpp>

namespace tessera::stress {
namespace {

/// What went wrong, or nothing.
std::string run_in_child(const Episode& episode, Duration time_limit) {
  const auto seconds =
      static_cast<unsigned>(std::chrono::ceil<std::chrono::seconds>(time_limit).count());
  const pid_t child = fork();
  if (child < 0) {
    throw ConfigurationError{"cannot start an episode: " + std::generic_category().message(errno)};
  }
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    alarm(seconds);
    try {
      episode.run();
    } catch (const std::exception& error) {
      fail(error.what());
    }
    // NOLINTNEXTLINE(concurrency-mt-unsafe): its threads have ended, and a leak check follows
    std::exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFEXITED(status)) return WEXITSTATUS(status) == 0 ? "" : "failed";
  if (WTERMSIG(status) == SIGALRM) return fmt::format("hung for {} s", seconds);
  return fmt::format("crashed ({})", sigdescr_np(WTERMSIG(status)));
}

std::string command_for(const Episode& episode, const StressPlan& plan) {
  std::string line = fmt::format("tessera stress --seed {} --episodes 1", episode.seed);
  if (plan.threads != 0) line += fmt::format(" --threads {}", plan.threads);
  for (const std::string& word : plan.heap_flags) line += ' ' + experiments::shell_word(word);
  return line;
}

}  // namespace

experiments::ExitStatus stress_command(const StressPlan& plan) {
  const std::uint64_t first = plan.seed;
  const Episode trial{first, plan.threads, plan.heap_flags};  // refuses bad flags before any output
  if (!trial.heap.events.empty())
    experiments::require_writable_log(with_process_id(trial.heap.events));
  experiments::print(fmt::format("seed {}\n", trial.seed));

  const auto start = Clock::now();
  std::map<std::string, std::size_t> by_collector;
  std::optional<experiments::ProgressBar> bar{"stress"};
  std::uint64_t done = 0;
  for (; done < plan.episodes && (done == 0 || Clock::now() - start < plan.duration); ++done) {
    const Episode episode{first + done, plan.threads, plan.heap_flags};
    if (const std::string fault = run_in_child(episode, plan.time_limit); !fault.empty()) {
      bar.reset();
      fmt::print(stderr,
                 "tessera: an episode {}, on {} with {} threads; its seed chose {}\n"
                 "The same program, under another schedule: {}\n",
                 fault, episode.heap.collector, episode.threads, episode.flags,
                 command_for(episode, plan));
      return experiments::kFailedCheck;
    }
    ++by_collector[episode.heap.collector];
    bar->show(std::min(in_seconds(Clock::now() - start) / in_seconds(plan.duration), 1.0));
  }
  bar.reset();
  std::vector<std::string> counts;
  counts.reserve(by_collector.size());
  for (const auto& [name, count] : by_collector)
    counts.push_back(fmt::format("{} {}", name, count));
  experiments::print(fmt::format("no fault in {} episodes and {:.0f} s: {}\n", done,
                                 in_seconds(Clock::now() - start), fmt::join(counts, ", ")));
  return experiments::kSuccess;
}

}  // namespace tessera::stress
