#include <fmt/format.h>

#include <tessera/experiments/io/exit_status.hpp>
#include <tessera/experiments/io/inputs.hpp>
#include <tessera/experiments/io/progress_bar.hpp>
#include <tessera/experiments/io/table.hpp>
#include <tessera/experiments/traces/compiler/compiler.hpp>
#include <tessera/experiments/traces/record/record_command.hpp>
#include <tessera/experiments/traces/record/recorded_program.hpp>
#include <tessera/regions/errors.hpp>
#include <tessera/regions/os/blocked_signals.hpp>

namespace tessera::traces {
namespace {

using namespace experiments;

constexpr double kLeastAllocatedShare = 0.97;
constexpr double kMostLiveError = 0.03;
constexpr double kMostRootShare = 0.01;

struct Outcome {
  Contents contents;
  ProgramEnding ending;
  bool is_whole = false;
  Duration compiling{};
  std::uintmax_t trace_bytes = 0;
};

/// The program's terminal is its own, so this adds a whole line now and then, and redraws none.
class Heartbeat {
 public:
  explicit Heartbeat(Path journal) : journal_{std::move(journal)} {}

  void operator()() {
    const Duration elapsed = Clock::now() - start_;
    if (elapsed < next_ || !ProgressBar::is_visible()) return;
    next_ += std::min<Duration>(next_, std::chrono::minutes{1});
    std::error_code missing;
    const std::uintmax_t bytes = file_size(journal_, missing);
    warn(fmt::format("recording for {:.0f} s, {} so far; Ctrl-C ends it", in_seconds(elapsed),
                     format_size(missing ? 0 : bytes)));
  }

 private:
  Path journal_;
  Clock::time_point start_ = Clock::now();
  Duration next_ = std::chrono::seconds{5};
};

void warn_of_misses(const Statistics& statistics) {
  if (statistics.allocated_share() < kLeastAllocatedShare) {
    warn(fmt::format(
        "warning: allocated_share is under {}. The JVM or native code made {} of objects "
        "that the program never stored; the JVM's start alone makes a few KiB",
        kLeastAllocatedShare,
        format_size(statistics.jvm_allocated_bytes - statistics.jvm_seen_bytes)));
  }
  if (statistics.live_error() > kMostLiveError) {
    const Checkpoint worst = statistics.least_faithful();
    warn(
        fmt::format("warning: live_error is over {}. After {}, the replay has {} objects alive and "
                    "the JVM had {}; they differ most in {}",
                    kMostLiveError, format_size(worst.allocated_bytes), worst.live_objects,
                    worst.jvm_live_objects, printable(worst.most_differing_class)));
  }
  if (statistics.root_share() > kMostRootShare) {
    warn(
        fmt::format("warning: root_share is over {}. The program reaches many objects in ways "
                    "that a replay cannot, as through weak references",
                    kMostRootShare));
  }
}

std::string outcome_text(const Path& out, const Outcome& outcome) {
  const Statistics& statistics = outcome.contents.statistics;
  return fmt::format(
      "wrote {} ({}): {}, {} allocations of {}, {} stores, and up to {} alive\n"
      "  allocated_share {:.4f}  of the JVM's bytes are in it (at least {})\n"
      "  live_error      {:.4f}  at the worst of {} (at most {})\n"
      "  root_share      {:.4f}  of the live objects are held by the replayer (at most {})",
      printable(out.string()), format_size(outcome.trace_bytes),
      counted(outcome.contents.threads.size(), "thread"), statistics.allocations,
      format_size(statistics.allocated_bytes), statistics.stores,
      format_size(statistics.peak_live_bytes), statistics.allocated_share(), kLeastAllocatedShare,
      statistics.live_error(), counted(statistics.checkpoints.size(), "checkpoint"), kMostLiveError,
      statistics.root_share(), kMostRootShare);
}

Json outcome_json(const Outcome& outcome, int exit_status) {
  const Statistics& statistics = outcome.contents.statistics;
  Json json{{"format", "tessera-record"},
            {"format_version", 1},
            {"exit_status", exit_status},
            {"is_whole", outcome.is_whole},
            {"allocated_share", statistics.allocated_share()},
            {"live_error", statistics.live_error()},
            {"root_share", statistics.root_share()},
            {"checksum", fmt::format("{:016x}", outcome.contents.checksum)},
            {"threads", outcome.contents.threads.size()},
            {"steps", outcome.contents.steps},
            {"trace_bytes", outcome.trace_bytes},
            {"recording_s", in_seconds(outcome.ending.end - outcome.ending.start)},
            {"compiling_s", in_seconds(outcome.compiling)}};
  json.update(statistics_json(statistics));
  return json;
}

/// A second Ctrl-C is usually meant for a program that seemed slow to end, so it only warns.
Compiled compile_patiently(const RecordPlan& plan, const Path& journal, const Path& draft,
                           std::optional<BlockedSignals>& interrupts) {
  const ProgressBar bar{"compiling the trace"};
  return compile(journal, draft, plan.command, [&](double share) {
    if (interrupts && interrupts->take({}).si_signo != 0) {
      warn("the trace is being compiled; one more Ctrl-C would discard the recording");
      interrupts.reset();
    }
    bar.show(share);
  });
}

/// A program that failed may have failed at once, and its trace is then no match for the last.
void keep_earlier_trace(const Path& out) {
  if (!begins_as_trace(out)) return;
  Path kept = Path{out}.replace_extension(".old" + out.extension().string());
  for (unsigned number = 2; exists(symlink_status(kept)); ++number)
    kept = Path{out}.replace_extension(fmt::format(".old{}{}", number, out.extension().string()));
  rename(out, kept);
  warn(fmt::format("the program failed, so the earlier trace is kept as {}",
                   printable(kept.string())));
}

/// The journal can be far larger than the trace, so it too goes on the output's disk. The system's
/// temporary files may lie in memory.
Outcome record(const RecordPlan& plan) {
  const Path out = weakly_canonical(absolute(plan.out));
  const TemporaryFolder scratch{out.parent_path()};
  const Path journal = scratch.path() / "journal";
  std::optional<BlockedSignals> interrupts{std::in_place, {SIGINT}};
  Outcome outcome{.ending =
                      run_with_agent(plan.command, journal, plan.duration, Heartbeat{journal})};
  if (!exists(journal) || (outcome.ending.has_failed() && !outcome.ending.had_program)) {
    throw ConfigurationError{fmt::format(
        "{:?} ran no Java program, so there is no trace ({} {})", plan.command.front(),
        outcome.ending.was_signalled ? "signal" : "exit status", outcome.ending.status)};
  }
  const Path draft = scratch.path() / "trace";
  const Compiled compiled = compile_patiently(plan, journal, draft, interrupts);
  outcome.contents = compiled.contents;
  outcome.compiling = Clock::now() - outcome.ending.end;
  outcome.trace_bytes = file_size(draft);
  if (outcome.ending.has_failed()) keep_earlier_trace(out);
  replace_file(out, draft);
  outcome.is_whole = compiled.has_end;
  if (outcome.ending.was_stopped && !outcome.ending.had_program)
    warn("warning: --duration ended the JVM before it had loaded a class from the class path");
  if (outcome.ending.had_other_jvms)
    warn("warning: the command ran several JVMs, and the trace is of the first");
  if (!outcome.is_whole)
    warn("warning: the recording broke off before the JVM shut down, and the trace ends there");
  return outcome;
}

}  // namespace

int record_command(const RecordPlan& plan) {
  if (plan.command.empty())
    throw ConfigurationError{"record needs a command after --, such as: -- java -jar app.jar"};
  // An earlier trace is there to be replaced, whatever the command's words may name.
  if (!exists(plan.out) || !begins_as_trace(plan.out))
    Inputs{files_named_in(plan.command, ".")}.spare(plan.out);
  if (is_other(plan.out))
    throw ConfigurationError{fmt::format("{}: a trace must be a plain file", plan.out.string())};
  require_writable(plan.out);

  const Outcome outcome = record(plan);
  const ProgramEnding& ending = outcome.ending;
  const int status = ending.was_stopped ? 0 : ending.status + (ending.was_signalled ? 128 : 0);
  if (plan.as_json) {
    print(tessera::to_text(outcome_json(outcome, status)) + '\n');
  } else {
    warn(outcome_text(plan.out, outcome));
  }
  warn_of_misses(outcome.contents.statistics);
  return status == 0 && ending.has_agent_failed ? kFailedCheck : status;
}

}  // namespace tessera::traces
