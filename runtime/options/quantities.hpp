#pragma once

// Numbers as people type them. Each function throws a ConfigurationError that quotes the text.

#include <chrono>
#include <cstdint>
#include <string_view>
#include <vector>

namespace tessera::internals {

/// "4m", "4 MiB", "1.5G" or a number of bytes. Every unit is a power of 1024.
std::size_t parse_size(std::string_view text);

/// "10ms", "0.5 s" or "200us". A bare number is ambiguous, and refused.
std::chrono::nanoseconds parse_duration(std::string_view text);

/// A whole number in decimal, from `least` to `most`.
std::uint64_t parse_count(std::string_view text, std::uint64_t least, std::uint64_t most);

/// "on", "true", "yes" or "1", or the opposite of one, in any case.
bool parse_switch(std::string_view text);

/// Such as "0-3,8", in rising order and with no repeats. An empty text gives none.
std::vector<unsigned> parse_cpu_list(std::string_view text);

}  // namespace tessera::internals
