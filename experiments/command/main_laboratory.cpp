// The flags of the laboratory's subcommands.

#include <fmt/format.h>

#include <tessera/experiments/command/command_line.hpp>
#include <tessera/experiments/io/inputs.hpp>
#include <tessera/experiments/io/table.hpp>
#include <tessera/experiments/lab/describe/portrait_output.hpp>
#include <tessera/experiments/lab/hotspot.hpp>
#include <tessera/experiments/lab/min_heap.hpp>
#include <tessera/experiments/lab/sweep/cluster.hpp>
#include <tessera/experiments/lab/sweep/plan_reader.hpp>
#include <tessera/experiments/lab/sweep/scaling.hpp>
#include <tessera/experiments/lab/sweep/sweep_command.hpp>
#include <tessera/experiments/lab/tune/tuner.hpp>
#include <tessera/experiments/lab/tune/tuning_output.hpp>
#include <tessera/experiments/report/report_command.hpp>
#include <tessera/experiments/run/run_flags.hpp>
#include <tessera/runtime/options/quantities.hpp>

namespace tessera::experiments {
namespace {

/// Turns flags into the entries that a plan's file would have.
class PlanFlags {
 public:
  PlanFlags(CLI::App& command, const std::vector<std::string>& program)
      : command_{command}, program_{program} {
    command.add_option("target", target_,
                       "A workload or several, `all`, or the .toml file of a workload or a plan");
    add({"time-limit", "TIME", "Stop a run that takes longer (default: 10min)"}, "Options");
    for (const AxisKind& axis : axis_kinds()) add(axis, "What to run, and its heap");
    command.footer(
        "For a program of your own, name no workload and end with: -- PROGRAM [ARGUMENTS]");
  }

  void add(const AxisKind& kind, const std::string& group = "Options") {
    const std::string flag = "--" + kind.flag;
    CLI::Option* option = kind.value_name.empty()
                              ? command_.add_flag(flag + ",!--no-" + kind.flag)
                              : command_.add_option(flag)->type_name(kind.value_name);
    option->description(kind.help)->group(group)->multi_option_policy(
        CLI::MultiOptionPolicy::TakeAll);
    options_.emplace_back(kind.flag, option);
  }

  /// `runs` is the default.
  Plan plan(unsigned runs) const {
    std::vector<Entry> entries{{"runs", "--runs", {std::to_string(runs)}}};
    if (!target_.empty())
      std::ranges::move(entries_for_target(target_), std::back_inserter(entries));
    if (!program_.empty()) {
      entries.push_back({"program", "the program", program_});
      entries.push_back({"directory", "the program", {"."}});
    }
    for (const auto& [key, option] : options_) {
      if (!option->empty()) entries.push_back({key, "--" + key, option->results()});
    }
    Plan plan = plan_from(entries);
    if (is_toml_name(target_)) plan.files.emplace_back(target_);
    return plan;
  }

 private:
  CLI::App& command_;
  const std::vector<std::string>& program_;
  std::string target_;
  std::vector<std::pair<std::string, const CLI::Option*>> options_;
};

void print_min_heap(const MinHeap& found, bool as_json) {
  if (!as_json) {
    return print(
        fmt::format("The smallest heap that works is {} (--heap {}). {} did not; there were {}.\n",
                    format_size(found.bytes), size_text(found.bytes),
                    format_size(found.failing_bytes), counted(found.probes.size() + 1, "run")));
  }
  Json probes = Json::array();
  for (const HeapProbe& probe : found.probes)
    probes.push_back(
        {{"heap_bytes", probe.heap_bytes}, {"status", name_of(probe.status, kStatusNames)}});
  print(to_text({{"format", "tessera-minheap"},
                 {"format_version", 1},
                 {"min_heap_bytes", found.bytes},
                 {"failing_heap_bytes", found.failing_bytes},
                 {"probes", probes}},
                2) +
        '\n');
}

void add_min_heap(CLI::App& app, Actions& actions, const std::vector<std::string>& program) {
  CLI::App& command = *app.add_subcommand("minheap", "Find the smallest heap that works");
  const auto flags = std::make_shared<PlanFlags>(command, program);
  flags->add({"runs", "N", "How many times the answer must work (default: 3)"});
  const CLI::Option* json = command.add_flag("--json")->description("Print one JSON object");
  actions[&command] = [=] {
    const Plan plan = flags->plan(3);
    const Settings point = plan.only_point("minheap");
    print_min_heap(find_min_heap(plan.subject_of(point), plan.settings_of(point), plan.runs),
                   !json->empty());
    return kSuccess;
  };
}

void add_tune(CLI::App& app, Actions& actions, const std::vector<std::string>& program) {
  CLI::App& command =
      *app.add_subcommand("tune", "Recommend a region size, or settings for latency");
  const auto options = std::make_shared<TuneOptions>();
  add_value(command, "--objective", "NAME",
            "p99 (the pause, and the default), throughput, memory or latency (the requests' p99.9)",
            [=](const std::string& name) { options->objective = &Objective::find(name); });
  add_value(command, "--latency-target", "TIME",
            "Find the settings that keep the requests' p99.9 within this, with the least CPU",
            [=](const std::string& text) {
              options->latency_target = parse_duration(text);
              options->objective = &kCpuWithinTarget;
            });
  command.get_option("--latency-target")->excludes("--objective");
  add_value(command, "--budget", "TIME", "Plan the runs to take this long (default: 140s)",
            [=](const std::string& text) { options->budget = parse_span(text); });
  command.add_option("--events", options->events, "Keep the event log of the winner's last run")
      ->type_name("FILE");
  const CLI::Option* json = command.add_flag("--json")->description("Print one JSON object");
  const auto flags = std::make_shared<PlanFlags>(command, program);
  actions[&command] = [=] {
    const Plan plan = flags->plan(1);
    if (!options->events.empty()) Inputs{plan.files}.check_output(options->events);
    const Tuning tuning = tune(plan, *options);
    print(json->empty() ? tuning_text(tuning) : to_text(tuning_json(tuning), 2) + '\n');
    if (tuning.best() == nullptr) return kFailedCheck;
    if (!options->events.empty()) write_text(options->events, tuning.log_of_best);
    return kSuccess;
  };
}

void add_describe(CLI::App& app, Actions& actions, const std::vector<std::string>& program) {
  CLI::App& command = *app.add_subcommand(
      "describe", "Measure what a workload allocates, how long that lives, and what it stores");
  CLI::Option* json = command.add_flag("--json")->description("Print one JSON object");
  const CLI::Option* latex =
      command.add_flag("--latex")->description("Print the main table for LaTeX")->excludes(json);
  const auto flags = std::make_shared<PlanFlags>(command, program);
  actions[&command] = [=] {
    const std::vector<Portrait> portraits = portraits_of(flags->plan(1));
    print(!json->empty()    ? to_text(portraits_json(portraits), 2) + '\n'
          : !latex->empty() ? portraits_latex(portraits)
                            : portraits_text(portraits));
    return kSuccess;
  };
}

bool runs_a_twin(const Plan& plan) {
  return std::ranges::any_of(
      plan.points(), [&](const Settings& point) { return runs_twin(plan.settings_of(point)); });
}

void add_sweep(CLI::App& command, Actions& actions, const std::vector<std::string>& program,
               const std::function<Plan(Plan)>& shape) {
  const CLI::Option* out = command.add_option("--out")->type_name("DIR")->required()->description(
      "The folder for the results; the same plan goes on there, and a wider one extends it");
  const CLI::Option* jobs = command.add_flag("--jobs")->description(
      "Run nothing, and write jobs.txt and slurm.sh for other machines");
  const CLI::Option* tessera =
      command.add_option("--tessera")
          ->type_name("PATH")
          ->description("Where those machines have this command (default: where it is here)");
  const auto flags = std::make_shared<PlanFlags>(command, program);
  flags->add({"runs", "N", "Repeats of each cell (default: 5)"});
  flags->add({"tie", "A=B", "Move axes together, as in gc-workers=threads"});
  flags->add(
      {"baseline", "NAME", "Give ratios to this configuration, or as in collector=regional"});
  flags->add({"metrics", "A,B", "The columns of runs.csv to give those ratios for"});
  flags->add({"check-output", "", "A program's runs of the same work must print the same"});
  actions[&command] = [=] {
    const Plan plan = shape(flags->plan(5));
    if (jobs->empty() && runs_a_twin(plan)) require_jdk();
    const SweepFolder folder{out->as<std::string>(), plan};
    if (jobs->empty()) return run_sweep(folder);
    write_job_lists(folder,
                    tessera->empty() ? own_executable().string() : tessera->as<std::string>());
    return kSuccess;
  };
}

void add_cluster(CLI::App& app, Actions& actions) {
  CLI::App& job =
      *app.add_subcommand("job", "Run one line of a sweep's jobs.txt, and print its result");
  const CLI::Option* text = job.add_option("job")->required();
  actions[&job] = [=] { return job_command(text->as<std::string>()); };

  CLI::App& merge = *app.add_subcommand("merge", "Add what other machines printed to a sweep");
  const CLI::Option* folder = merge.add_option("folder")->required()->description("The sweep's");
  const auto files = std::make_shared<std::vector<std::string>>();
  merge.add_option("files", *files, "The jobs' output (default: all that Slurm has returned)");
  actions[&merge] = [=] { return merge_command(folder->as<std::string>(), *files); };
}

void add_report_and_export(CLI::App& app, Actions& actions) {
  struct Given {
    std::string source, out, figures, format;
  };
  const auto given = std::make_shared<Given>();
  CLI::App& report =
      *app.add_subcommand("report", "Make one HTML page from an event log or a sweep");
  CLI::App& convert = *app.add_subcommand(
      "export", "Write an event log for other tools, or a sweep as CSV or LaTeX");
  for (CLI::App* command : {&report, &convert}) {
    command->add_option("source", given->source, "An event log, or a sweep's folder")->required();
    command->add_option("--out", given->out, "The file to write")->type_name("FILE");
  }
  report.add_option("--figures", given->figures, "Write each figure there as SVG, with its CSV")
      ->type_name("DIR");
  convert.add_option("--format", given->format, "hotspot, chrome, csv or latex")
      ->type_name("NAME")
      ->required();
  actions[&report] = [=] {
    report_command(given->source, given->out, given->figures);
    return kSuccess;
  };
  actions[&convert] = [=] {
    export_command(given->source, given->format, given->out);
    return kSuccess;
  };
}

}  // namespace

void add_laboratory(CLI::App& app, Actions& actions, const std::vector<std::string>& program) {
  add_min_heap(app, actions, program);
  add_sweep(*app.add_subcommand("sweep",
                                "Run every combination of some options, each a list with commas"),
            actions, program, [](Plan plan) { return plan; });
  add_sweep(*app.add_subcommand("scale", "Measure from one core to all, and give a bound for more"),
            actions, program,
            [](Plan plan) { return scaling_plan(std::move(plan), ScalingMachine::at_hand()); });
  add_tune(app, actions, program);
  add_describe(app, actions, program);
  add_report_and_export(app, actions);
  add_cluster(app, actions);
}

}  // namespace tessera::experiments
