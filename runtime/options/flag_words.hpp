#pragma once

// Flags in one string, as TESSERA_OPTIONS has them. docs/options.md gives the rules of quoting.

#include <string>
#include <string_view>
#include <vector>

namespace tessera::internals {

/// Empty words are left out. Throws a ConfigurationError if a quote is never closed.
std::vector<std::string> split_flags(std::string_view text);

/// Quoted if it needs that, so that `split_flags` gives it back as one word.
std::string flag_word(std::string_view word);

}  // namespace tessera::internals
