#pragma once

#include <span>
#include <string_view>
#include <variant>

#include <tessera/runtime/options/heap_options.hpp>

namespace tessera {

/// One row of the table that feeds the command line, TESSERA_OPTIONS, results, logs and the docs.
struct OptionRow {
  std::string_view flag;  // without its dashes
  std::string_view key;   // in JSON
  std::variant<std::size_t HeapOptions::*, unsigned HeapOptions::*, bool HeapOptions::*,
               std::chrono::nanoseconds HeapOptions::*, std::string HeapOptions::*>
      member;
  std::string_view value_name;  // empty for a switch
  std::string_view help;

  /// HotSpot's spelling, up to where its value begins. For "-XX:+Name", "-XX:-Name" works too.
  std::string_view alias{};
  bool may_be_zero = false;

  /// Throws a ConfigurationError that names the flag.
  void set(HeapOptions& options, std::string_view text) const;
};

std::span<const OptionRow> option_table();

/// Turns one of HotSpot's spellings, such as "-Xmx1g", into ours. Anything else is returned as it
/// is, except that an unknown option in HotSpot's style throws ConfigurationError.
std::string translate_alias(std::string_view argument);

}  // namespace tessera
