#include <fmt/format.h>
#include <unistd.h>

#include <tessera/experiments/lab/sweep/config.hpp>
#include <tessera/runtime/options/flag_words.hpp>
#include <tessera/runtime/options/quantities.hpp>

namespace tessera::experiments {
namespace {

void set_key(Config& config, const Entry& entry) {
  const bool is_axis = std::ranges::count(axis_kinds(), entry.key, &AxisKind::flag) != 0;
  if (entry.values.empty()) throw ConfigurationError{"a configuration has no sections"};
  if (entry.key == "baseline") {
    config.is_baseline = parse_switch(entry.single());
  } else if (entry.key == "tessera") {
    config.tessera = weakly_canonical(absolute(Path{entry.single()}));
    if (is_directory(Path{config.tessera}) || ::access(config.tessera.c_str(), X_OK) != 0)
      throw ConfigurationError{fmt::format("there is no command {:?}", config.tessera)};
  } else if (entry.key == "program") {
    config.program = words_in(entry);
  } else if (entry.key == "flags") {
    config.flags = entry.values.size() == 1 ? split_flags(entry.single()) : entry.values;
  } else if (entry.key == "environment") {
    for (const std::string& text : entry.values) {
      const std::size_t sign = text.find('=');
      if (sign == 0 || sign == std::string::npos || text.starts_with("TESSERA_OPTIONS="))
        throw ConfigurationError{fmt::format("{:?} is not NAME=VALUE, or belongs in flags", text)};
      config.environment[text.substr(0, sign)] = text.substr(sign + 1);
    }
  } else if (is_axis && entry.key != "workload" && entry.key != "config") {
    if (entry.values.size() > 1)
      throw ConfigurationError{"a configuration has one value; a list goes above the sections"};
    config.options[entry.key] = canonical(entry.key, entry.single());
  } else {
    throw ConfigurationError{
        "unknown key; a configuration has options, baseline, tessera, program, flags and "
        "environment, and the plan's own keys go above the sections"};
  }
}

}  // namespace

Config Config::from(const std::vector<Entry>& entries) {
  Config config;
  for (const Entry& entry : entries) entry.with_place([&] { set_key(config, entry); });
  return config;
}

Subject Config::applied_to(Subject subject) const {
  if (!program.empty()) subject.program = program;
  subject.tessera = tessera;
  subject.flags = flags;
  subject.environment = environment;
  return subject;
}

void to_json(Json& json, const Config& config) {
  json = {{"options", config.options},
          {"tessera", config.tessera},
          {"program", config.program},
          {"flags", config.flags},
          {"environment", config.environment}};
}

void from_json(const Json& json, Config& config) {
  json.at("options").get_to(config.options);
  json.at("tessera").get_to(config.tessera);
  json.at("program").get_to(config.program);
  json.at("flags").get_to(config.flags);
  json.at("environment").get_to(config.environment);
}

const std::vector<std::string>& words_in(const Entry& entry) {
  if (entry.values.empty()) throw ConfigurationError{"it takes a list of words"};
  if (Json::parse(to_text(entry.values)) != Json(entry.values))
    throw ConfigurationError{"the command is not UTF-8"};
  return entry.values;
}

}  // namespace tessera::experiments
