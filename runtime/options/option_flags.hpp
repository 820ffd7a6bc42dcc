#pragma once

#include <vector>

#include <tessera/runtime/options/heap_options.hpp>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace tessera::internals {

/// Gives a CLI11 parser a flag for each row of the option table.
void add_heap_flags(CLI::App& parser, HeapOptions& options);

/// Throws ConfigurationError.
void apply_arguments(HeapOptions& options, std::vector<std::string> arguments);

/// Parses arguments that may have HotSpot's spellings among them.
void parse_with_aliases(CLI::App& parser, std::vector<std::string> arguments);

}  // namespace tessera::internals
