#include <csignal>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <tessera/experiments/machine.hpp>
#include <tessera/experiments/run_command.hpp>
#include <tessera/experiments/stress/stress_command.hpp>
#include <tessera/experiments/terminal.hpp>
#include <tessera/runtime/options/option_flags.hpp>
#include <tessera/runtime/options/quantities.hpp>

namespace tessera::experiments {
namespace {

/// An error from `set` gets the flag's name.
void add_value(CLI::App& parser, const std::string& flag, const std::string& type,
               const std::string& help, const std::function<void(const std::string&)>& set) {
  const auto set_or_name = [flag, set](const std::string& text) {
    try {
      set(text);
    } catch (const ConfigurationError& error) {
      throw ConfigurationError{fmt::format("{}: {}", flag, error.what())};
    }
  };
  parser.add_option_function<std::string>(flag, set_or_name, help)
      ->type_name(type)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

template <class Count>
void add_count(CLI::App& parser, const std::string& flag, Count& value, Count least, Count most,
               const std::string& help) {
  add_value(parser, flag, "N", help, [&value, least, most](const std::string& text) {
    value = static_cast<Count>(parse_count(text, least, most));
  });
}

void add_time(CLI::App& parser, const std::string& flag, Duration& value, const std::string& help) {
  add_value(parser, flag, "TIME", help,
            [&](const std::string& text) { value = parse_duration(text); });
}

CLI::App& add_stress(CLI::App& app, stress::StressPlan& plan) {
  CLI::App& command =
      *app.add_subcommand("stress", "Check random programs against a model of their graph");
  constexpr auto kMost = ~std::uint64_t{0};
  add_count(command, "--seed", plan.seed, std::uint64_t{0}, kMost,
            "That of the first episode (default: a new one)");
  add_time(command, "--duration", plan.duration, "Start no episode after this long (default: 60s)");
  add_count(command, "--episodes", plan.episodes, std::uint64_t{1}, kMost, "Stop after this many");
  add_time(command, "--time-limit", plan.time_limit,
           "An episode that takes longer has hung (default: 120s)");
  add_count(command, "--threads", plan.threads, 1U, 1024U,
            "Mutator threads (default: 1 to 16, at random)");
  command.allow_extras()->footer("Any heap option of `tessera run` replaces the random choice.");
  return command;
}

int dispatch(int argc, char** argv) {
  RunPlan plan;
  apply_environment(plan.heap);  // first, so that flags override it
  plan.heap.read_environment = false;

  CLI::App app{"Tessera: a garbage-collected runtime for studying and tuning collectors",
               "tessera"};
  app.set_version_flag("--version", fmt::format("tessera {} ({}-bit references{})", TESSERA_VERSION,
                                                kReferenceBits, kChecked ? ", checked" : ""));
  app.require_subcommand(0, 1);
  const CLI::App& list =
      *app.add_subcommand("list", "List the workloads, the collectors and the policies");
  CLI::App& run = *app.add_subcommand("run", "Run a workload, or all of them, and report on it");
  std::string workload;
  bool as_json = false;
  run.add_option("workload", workload, "A name from `tessera list`, or `all`")->required();
  add_count(run, "--threads", plan.threads, 1U, kMaxThreads,
            "Mutator threads (default: one per core)");
  add_count(run, "--shards", plan.shards, 1U, kMaxShards,
            "Scales the data and the work (default: 64, or the threads if more)");
  add_count(run, "--seed", plan.seed, std::uint64_t{0}, ~std::uint64_t{0},
            "Seeds the workload's random numbers (default: 1)");
  add_heap_flags(run, plan.heap);
  run.add_flag("--json", as_json, "Print one JSON object rather than a table");

  stress::StressPlan stress_plan;
  const CLI::App& stress = add_stress(app, stress_plan);

  try {
    parse_with_aliases(app, {argv + 1, argv + argc});
  } catch (const CLI::Success& request) {
    return app.exit(request);
  }
  if (run) return run_command(workload, plan, as_json);
  if (stress) {
    stress_plan.heap_flags = stress.remaining();
    return stress_command(stress_plan);
  }
  if (!list) throw ConfigurationError{"name a command: run, stress or list (see tessera --help)"};
  print(catalogue());
  return kSuccess;
}

int report(const std::exception& error, ExitStatus status) {
  std::fprintf(stderr, "tessera: %s\n", error.what());
  return status;
}

}  // namespace
}  // namespace tessera::experiments

int main(int argc, char** argv) {
  using namespace tessera::experiments;
  tessera::exit_on_failure(kFailedCheck);
  std::signal(SIGXFSZ, SIG_IGN);  // so that a write past `ulimit -f` fails like any other
  try {
    return dispatch(argc, argv);
  } catch (const CLI::Error& error) {
    return report(error, kBadUsage);
  } catch (const tessera::ConfigurationError& error) {
    return report(error, kBadUsage);
  } catch (const std::bad_alloc& error) {
    return report(error, kOutOfMemory);
  } catch (const std::exception& error) {
    return report(error, kFailedCheck);
  }
}
