#include <csignal>

#include <fmt/format.h>

#include <tessera/experiments/command/command_line.hpp>
#include <tessera/experiments/dumps/findings_output.hpp>
#include <tessera/experiments/run/run_command.hpp>
#include <tessera/experiments/run/run_flags.hpp>
#include <tessera/experiments/run/terminal.hpp>
#include <tessera/experiments/stress/stress_command.hpp>
#include <tessera/experiments/traces/record/record_command.hpp>
#include <tessera/runtime/options/option_flags.hpp>
#include <tessera/runtime/options/quantities.hpp>

namespace tessera::experiments {
namespace {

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

void add_stress(CLI::App& app, Actions& actions, stress::StressPlan& plan) {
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
  actions[&command] = [&] {
    plan.heap_flags = command.remaining();
    return stress_command(plan);
  };
}

void add_run(CLI::App& app, Actions& actions, RunPlan& plan) {
  CLI::App& command =
      *app.add_subcommand("run", "Run a workload, or all of them, and report on it");
  const CLI::Option* workload =
      command.add_option("workload")
          ->required()
          ->description(
              "A name from `tessera list`, `all`, a .toml file that describes one, or a trace");
  for (const RunFlag& row : run_flags())
    add_value(command, "--" + row.flag, row.value_name, row.help,
              [&](const std::string& text) { row.set(plan, text); });
  add_heap_flags(command, plan.heap);
  const CLI::Option* json =
      command.add_flag("--json")->description("Print one JSON object rather than a table");
  actions[&command] = [=, &plan] {
    return run_command(workload->as<std::string>(), plan, !json->empty());
  };
}

void add_record(CLI::App& app, Actions& actions, traces::RecordPlan& plan) {
  CLI::App& command =
      *app.add_subcommand("record", "Record a Java program as a trace, which is a workload");
  command.add_option("--out", plan.out, "The trace to write")->type_name("FILE")->required();
  add_value(command, "--duration", "TIME", "Stop the program after this long, with SIGTERM",
            [&](const std::string& text) { plan.duration = parse_span(text); });
  command.add_flag("--json", plan.as_json,
                   "Print one line of JSON, after the program's own output");
  command.footer("The program comes last: tessera record --out app.trace -- java -jar app.jar");
  actions[&command] = [&] { return traces::record_command(plan); };
}

void add_heap(CLI::App& app, Actions& actions) {
  CLI::App& command =
      *app.add_subcommand("heap", "Say what retains the most in a heap dump, and what has grown");
  const CLI::Option* dump =
      command.add_option("dump")->required()->description("A file in the HPROF format");
  const CLI::Option* older =
      command.add_option("older")->description("An earlier dump of the same program");
  const CLI::Option* json = command.add_flag("--json")->description("Print one JSON object");
  actions[&command] = [=] {
    const dumps::Findings findings{
        dump->as<std::string>(),
        older->empty() ? std::nullopt : std::optional<Path>{older->as<std::string>()}};
    print(json->empty() ? findings_text(findings) : to_text(findings_json(findings), 2) + '\n');
    return kSuccess;
  };
}

/// Takes "help sweep" for "sweep --help", and "--region_size" as a plan would.
std::vector<std::string> respelled(std::vector<std::string> words) {
  if (!words.empty() && words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  for (std::string& word : words) {
    if (word.starts_with("--")) std::replace(word.begin(), std::ranges::find(word, '='), '_', '-');
  }
  return words;
}

int dispatch(const std::vector<std::string>& words) {
  RunPlan plan;
  apply_environment(plan.heap);  // first, so that flags override it
  plan.heap.read_environment = false;
  stress::StressPlan stress_plan;
  const auto divider = std::ranges::find(words, "--");
  const std::vector<std::string> program{divider == words.end() ? divider : divider + 1,
                                         words.end()};

  CLI::App app{"Tessera: a garbage-collected runtime for studying and tuning collectors",
               "tessera"};
  app.set_version_flag("--version", fmt::format("tessera {} ({}-bit references{})", TESSERA_VERSION,
                                                kReferenceBits, kChecked ? ", checked" : ""));
  app.require_subcommand(0, 1);
  Actions actions;
  actions[app.add_subcommand("list", "List the workloads, the collectors and the policies")] = [] {
    print(catalogue());
    return kSuccess;
  };
  add_run(app, actions, plan);
  traces::RecordPlan record_plan{.command = program};
  add_record(app, actions, record_plan);
  add_laboratory(app, actions, program);
  add_heap(app, actions);
  add_stress(app, actions, stress_plan);

  try {
    parse_with_aliases(app, respelled({words.begin(), divider}));
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ExtrasError&) {
    // The extra words are most likely the program, and `record` says where that belongs.
    if (!app.got_subcommand("record") || !program.empty()) throw;
  }
  if (app.get_subcommands().empty())
    throw ConfigurationError{"name a command (see tessera --help)"};
  const CLI::App* const command = app.get_subcommands().front();
  if (!program.empty() && command->get_name() != "record" &&
      command->get_option_no_throw("target") == nullptr)
    throw ConfigurationError{
        "only record, minheap, sweep, scale, tune and describe take a program after --"};
  return actions.at(command)();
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
    return dispatch({argv + 1, argv + argc});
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
