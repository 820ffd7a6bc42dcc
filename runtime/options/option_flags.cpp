#include <cstdlib>

#include <CLI/CLI.hpp>

#include <tessera/regions/errors.hpp>
#include <tessera/runtime/options/flag_words.hpp>
#include <tessera/runtime/options/option_flags.hpp>
#include <tessera/runtime/options/option_table.hpp>

namespace tessera::internals {

void add_heap_flags(CLI::App& parser, HeapOptions& options) {
  for (const OptionRow& row : option_table()) {
    const std::string flag = "--" + row.flag;
    std::string help{row.help};
    if (!row.alias.empty()) help += " [" + std::string{row.alias} + "]";
    if (row.value_name.empty()) {
      parser.add_flag(flag + ",!--no-" + row.flag)
          ->description(help)
          ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
          ->each([&](const std::string& text) { row.set(options, text); });
    } else {
      parser
          .add_option_function<std::string>(
              flag, [&](const std::string& text) { row.set(options, text); }, help)
          ->type_name(std::string{row.value_name})
          ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    }
  }
}

void parse_with_aliases(CLI::App& parser, std::vector<std::string> arguments) {
  for (std::string& argument : arguments) argument = translate_alias(argument);
  std::ranges::reverse(arguments);  // as CLI11 wants them
  parser.parse(arguments);
}

void apply_arguments(HeapOptions& options, std::vector<std::string> arguments) {
  CLI::App parser;
  parser.set_help_flag();
  add_heap_flags(parser, options);
  try {
    parse_with_aliases(parser, std::move(arguments));
  } catch (const CLI::Error& error) {
    throw ConfigurationError{error.what()};
  }
}

void apply_flags(HeapOptions& options, const std::string& flags) {
  apply_arguments(options, split_flags(flags));
}

void apply_environment(HeapOptions& options) {
  const char* const text = std::getenv("TESSERA_OPTIONS");  // NOLINT(concurrency-mt-unsafe)
  try {
    if (text != nullptr) apply_flags(options, text);
  } catch (const ConfigurationError& error) {
    throw ConfigurationError{std::string{"TESSERA_OPTIONS: "} + error.what()};
  }
}

}  // namespace tessera::internals
