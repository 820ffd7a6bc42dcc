#pragma once

// What the subcommands' flags share. Only the command's own sources include CLI11.

#include <CLI/CLI.hpp>

#include <tessera/experiments/io/exit_status.hpp>
#include <tessera/experiments/io/toml_file.hpp>

namespace tessera::experiments {

/// Each subcommand, with what it does once the whole line has been parsed, which gives the exit
/// status.
using Actions = std::map<const CLI::App*, std::function<int()>>;

/// An error from `set` gets the flag's name.
inline void add_value(CLI::App& parser, const std::string& flag, const std::string& type,
                      const std::string& help, const std::function<void(const std::string&)>& set) {
  const auto set_or_name = [flag, set](const std::string& text) {
    Entry{.place = flag}.with_place([&] { set(text); });
  };
  parser.add_option_function<std::string>(flag, set_or_name, help)
      ->type_name(type)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

/// `program` is what came after "--".
void add_laboratory(CLI::App& app, Actions& actions, const std::vector<std::string>& program);

}  // namespace tessera::experiments
