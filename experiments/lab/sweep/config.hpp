#pragma once

#include <tessera/experiments/io/toml_file.hpp>
#include <tessera/experiments/lab/subject.hpp>

namespace tessera::experiments {

/// One of the things that a plan compares: a [config.NAME].
struct Config {
  Settings options;  // each in place of the plan's axis, if there is one
  std::string tessera{};
  std::vector<std::string> program{};
  std::vector<std::string> flags{};
  std::map<std::string, std::string> environment{};
  bool is_baseline = false;  // only while the plan is read

  /// Throws a ConfigurationError with the place of a mistake.
  static Config from(const std::vector<Entry>& entries);

  Subject applied_to(Subject subject) const;

  /// Whether it runs other files than the rest of its plan does.
  bool has_own_binary() const { return !tessera.empty() || !program.empty(); }
};

void to_json(Json& json, const Config& config);
void from_json(const Json& json, Config& config);

/// Values that can be saved as they are. Throws a ConfigurationError if they are not UTF-8.
const std::vector<std::string>& words_in(const Entry& entry);

}  // namespace tessera::experiments
