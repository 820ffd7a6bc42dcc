#include <fmt/format.h>

#include <tessera/experiments/io/process.hpp>
#include <tessera/experiments/lab/hotspot.hpp>
#include <tessera/experiments/lab/subject.hpp>
#include <tessera/experiments/run/description_file.hpp>
#include <tessera/runtime/collectors/registry.hpp>

namespace tessera::experiments {

RunPlan Subject::run_plan(const Settings& settings) const {
  const std::string& name = settings.at("workload");
  const auto described = descriptions.find(name);
  RunPlan plan;
  plan.heap.read_environment = false;
  apply_flags(plan.heap, base_options);
  apply_settings(settings, plan);
  const Programs& programs = programs_for(plan.heap);
  plan.workload = described != descriptions.end()
                      ? &described_workload(described->second, name, programs)
                  : traces.contains(name) ? &programs.trace(traces.at(name))
                                          : &programs.built_in(name);
  return complete(plan);
}

bool Subject::mentions(std::string_view flag) const {
  const auto has_it = [&](const std::vector<std::string>& words) {
    return std::ranges::any_of(words, [&](const std::string& word) {
      return word.find(fmt::format("{{{}}}", flag)) != std::string::npos;
    });
  };
  return has_it(program) ||
         std::ranges::any_of(arguments, [&](const auto& named) { return has_it(named.second); });
}

std::vector<std::string> Subject::program_for(const Settings& settings) const {
  std::vector<std::string> words = program;
  if (const auto own = arguments.find(value_of(settings, "workload")); own != arguments.end())
    words.insert(words.end(), own->second.begin(), own->second.end());
  return words;
}

std::string Subject::command_line(const Settings& settings) const {
  std::string line;
  for (const std::string& word : program_for(settings))
    line += (line.empty() ? "" : " ") + shell_word(word);
  return line;
}

// Flags that are passed on unread, or a program's source, may choose another collector.
std::vector<std::string> Subject::ignored_options(const Settings& settings) const {
  if (runs_twin(settings)) return ignored_by_hotspot(settings.at("collector"));
  if (!flags.empty() || !tessera.empty() || (!program.empty() && !settings.contains("collector")))
    return {};
  HeapOptions options;
  if (!base_options.empty()) apply_flags(options, base_options);
  if (settings.contains("collector")) options.collector = settings.at("collector");
  return Catalogue<CollectorKind>::find(options.collector).ignored_options;
}

void to_json(Json& json, const Subject& subject) {
  json = {{"program", subject.program},           {"directory", subject.directory},
          {"descriptions", subject.descriptions}, {"base_options", subject.base_options},
          {"time_limit_s", subject.time_limit_s}, {"traces", subject.traces},
          {"arguments", subject.arguments},       {"checks_output", subject.checks_output},
          {"tessera", subject.tessera},           {"flags", subject.flags},
          {"environment", subject.environment}};
}

void from_json(const Json& json, Subject& subject) {
  json.at("program").get_to(subject.program);
  json.at("directory").get_to(subject.directory);
  json.at("descriptions").get_to(subject.descriptions);
  json.at("base_options").get_to(subject.base_options);
  json.at("time_limit_s").get_to(subject.time_limit_s);
  const auto read_if_there = [&](const char* key, auto& member) {
    if (json.contains(key)) json.at(key).get_to(member);
  };
  read_if_there("traces", subject.traces);
  read_if_there("arguments", subject.arguments);
  read_if_there("checks_output", subject.checks_output);
  read_if_there("tessera", subject.tessera);
  read_if_there("flags", subject.flags);
  read_if_there("environment", subject.environment);
}

}  // namespace tessera::experiments
