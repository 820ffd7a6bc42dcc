#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <tessera/experiments/run_command.hpp>
#include <tessera/experiments/terminal.hpp>
#include <tessera/runtime/options/option_flags.hpp>
#include <tessera/runtime/options/quantities.hpp>

namespace tessera::experiments {
namespace {

template <class Count>
void add_count(CLI::App& parser, const std::string& flag, Count& value, Count least, Count most,
               const std::string& help) {
  const auto set = [&value, flag, least, most](const std::string& text) {
    try {
      value = static_cast<Count>(parse_count(text, least, most));
    } catch (const ConfigurationError& error) {
      throw ConfigurationError{fmt::format("{}: {}", flag, error.what())};
    }
  };
  parser.add_option_function<std::string>(flag, set, help)
      ->type_name("N")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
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

  try {
    parse_with_aliases(app, {argv + 1, argv + argc});
  } catch (const CLI::Success& request) {
    return app.exit(request);
  }
  if (run) return run_command(workload, plan, as_json);
  if (!list) throw ConfigurationError{"name a command: run or list (see tessera --help)"};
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
