#include <fmt/format.h>

#include <tessera/experiments/io/exit_status.hpp>
#include <tessera/experiments/io/table.hpp>
#include <tessera/experiments/lab/cpu_choice.hpp>
#include <tessera/experiments/lab/hotspot.hpp>
#include <tessera/experiments/lab/program.hpp>
#include <tessera/experiments/lab/trial.hpp>
#include <tessera/experiments/run/run_flags.hpp>
#include <tessera/runtime/options/cpu_limits.hpp>

namespace tessera::experiments {
namespace {

/// Keeps this thread, and so what it starts, on a few of its CPUs.
class FewerCores {
 public:
  FewerCores(std::size_t count, std::string_view placement) {
    run_on(choose_cpus(read_cpu_layout(all_), count, placement));
  }
  ~FewerCores() { run_on(all_); }
  FewerCores(const FewerCores&) = delete;
  FewerCores& operator=(const FewerCores&) = delete;

 private:
  std::vector<unsigned> all_ = own_cpus();
};

Trial run_workload(const Subject& subject, const Settings& settings, const Path& folder) {
  std::string workload = settings.at("workload");
  if (const auto text = subject.descriptions.find(workload); text != subject.descriptions.end()) {
    workload = folder / Path{workload}.filename();
    write_text(workload, text->second);
  }
  if (subject.traces.contains(workload)) workload = subject.traces.at(workload);
  Command command{.words = {subject.tessera.empty() ? own_executable().string() : subject.tessera,
                            "run", workload, "--json", "--events", folder / "gc.jsonl"},
                  .environment = subject.environment,
                  .stop_after = subject.time_limit()};
  command.environment["TESSERA_OPTIONS"] = subject.base_options;
  for (const auto& [flag, value] : settings) {
    // Another build may not take a rate of zero.
    const bool is_given = !value.empty() && (flag != "rate" || is_paced(settings));
    if (is_given && (is_heap_option(flag) || find_run_flag(flag) != nullptr))
      command.words.push_back(fmt::format("--{}={}", flag, value));
  }
  command.words.insert(command.words.end(), subject.flags.begin(), subject.flags.end());
  return trial_from_json_output(execute(command, folder), folder);
}

Trial run_subject(const Subject& subject, const Settings& settings, const Path& folder) {
  if (!subject.program.empty()) return run_program(subject, settings, folder);
  return (runs_twin(settings) ? run_twin : run_workload)(subject, settings, folder);
}

}  // namespace

bool Trial::was_starved() const {
  return result.contains("contention") && result.at("contention").value("is_starved", false);
}

std::string Trial::problem() const {
  const std::string_view name = name_of(status, kStatusNames);
  return message.find(name) != std::string::npos ? message : fmt::format("{}: {}", name, message);
}

Trial run_trial(const Subject& subject, const Settings& settings, const Path& folder) {
  remove_all(folder);
  make_folder(folder);
  std::optional<FewerCores> fewer_cores;
  if (const auto cores = settings.find("cores"); cores != settings.end()) {
    if (std::stoul(cores->second) > available_cores())
      return {Status::refused,
              fmt::format("this machine has {}", counted(available_cores(), "core"))};
    fewer_cores.emplace(std::stoul(cores->second), value_of(settings, "placement"));
  }
  const std::vector<unsigned> cpus = own_cpus();
  const CpuTimes before = CpuTimes::read(cpus);
  Trial trial = run_subject(subject, settings, absolute(folder));
  // Only `tessera run` knows these of itself.
  trial.result.emplace("contention", contention_json(CpuTimes::read(cpus).since(before)));
  trial.result.emplace("machine", machine_json(Machine::describe()));
  return trial;
}

Trial trial_from_json_output(const Ending& ending, const Path& folder) {
  if (ending.was_stopped) {
    return {Status::timed_out,
            fmt::format("stopped after {} s", rounded(in_seconds(ending.end - ending.start)))};
  }
  if (!ending.was_signalled && (ending.status == kOutOfMemory || ending.status == kBadUsage))
    return {ending.status == kBadUsage ? Status::refused : Status::out_of_memory,
            last_words(folder)};
  if (!ending.succeeded()) return {Status::failed, ending.explanation(folder)};
  Json result = Json::parse(read_text(folder / "stdout", 16_MiB), nullptr, false);
  if (!result.is_object()) return {Status::failed, "its output is not JSON"};
  result["peak_rss_bytes"] = ending.peak_rss_bytes;
  return {.result = std::move(result)};
}

std::vector<Path> event_logs_in(const Path& folder) {
  std::vector<Path> logs;
  for (const Path& file : std::filesystem::directory_iterator{folder}) {
    if (file.extension() == ".jsonl" && file_size(file) != 0) logs.push_back(file);
  }
  std::ranges::sort(logs, {}, [](const Path& log) { return log.stem().string(); });
  return logs;
}

}  // namespace tessera::experiments
