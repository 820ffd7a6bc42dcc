#pragma once

#include <tessera/experiments/io/files.hpp>
#include <tessera/experiments/lab/settings.hpp>
#include <tessera/runtime/events/log/json.hpp>

namespace tessera::experiments {

/// With its Settings, all that a run depends on. It is whole in itself, so that it can go to
/// another machine, except that a trace must lie at the same path there.
struct Subject {
  std::vector<std::string> program{};                 // empty for a workload
  std::string directory{};                            // the program's
  std::map<std::string, std::string> descriptions{};  // TOML texts, by the names of their files
  std::string base_options{};                         // TESSERA_OPTIONS, when the plan was made
  double time_limit_s = 600;
  std::map<std::string, std::string> traces{};  // whole paths, by the names of their workloads
  std::map<std::string, std::vector<std::string>> arguments{};  // of a program's workloads
  bool checks_output = false;  // a program's output stands for a checksum

  // What a configuration may add.
  std::string tessera{};  // another build of the command
  std::vector<std::string> flags{};
  std::map<std::string, std::string> environment{};

  Duration time_limit() const { return Duration{std::llround(time_limit_s * 1e9)}; }

  /// For a workload, with every default filled in. Throws ConfigurationError.
  RunPlan run_plan(const Settings& settings) const;

  /// Whether the program takes the setting as an argument: "{threads}".
  bool mentions(std::string_view flag) const;

  /// The program, with the arguments of the workload that the settings name.
  std::vector<std::string> program_for(const Settings& settings) const;
  std::string command_line(const Settings& settings = {}) const;

  /// The flags that make no difference to a run with these settings, as far as is known.
  std::vector<std::string> ignored_options(const Settings& settings) const;
};

void to_json(Json& json, const Subject& subject);
void from_json(const Json& json, Subject& subject);

}  // namespace tessera::experiments
