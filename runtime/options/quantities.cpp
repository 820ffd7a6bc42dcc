#include <charconv>
#include <cmath>
#include <map>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <fmt/core.h>

#include <tessera/regions/errors.hpp>
#include <tessera/runtime/options/quantities.hpp>

namespace tessera {
namespace {

using Units = std::map<std::string, double>;

double parse_quantity(std::string_view text, const Units& units, std::string_view expected) {
  const std::string trimmed = boost::trim_copy(std::string{text});
  const char* const end = trimmed.data() + trimmed.size();
  double number = 0;
  const auto [rest, error] = std::from_chars(trimmed.data(), end, number);
  const auto unit = units.find(boost::to_lower_copy(boost::trim_copy(std::string{rest, end})));
  if (error != std::errc{} || unit == units.end()) {
    throw ConfigurationError{fmt::format("{:?} is not {}", text, expected)};
  }
  const double value = std::round(number * unit->second);
  if (std::isnan(value) || value < 1) {
    throw ConfigurationError{fmt::format("{:?} must be more than zero", text)};
  }
  if (value > 0x1p62) throw ConfigurationError{fmt::format("{:?} is too large", text)};
  return value;
}

}  // namespace

std::size_t parse_size(std::string_view text) {
  Units units{{"", 1}, {"b", 1}, {"bytes", 1}};
  double scale = 1;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    scale *= 1024;
    for (const char* suffix : {"", "b", "i", "ib"}) units[prefix + suffix] = scale;
  }
  return static_cast<std::size_t>(parse_quantity(text, units, "a size such as 256M or 4 MiB"));
}

std::chrono::nanoseconds parse_duration(std::string_view text) {
  const Units units{{"ns", 1},   {"us", 1e3}, {"µs", 1e3},   {"μs", 1e3},
                    {"ms", 1e6}, {"s", 1e9},  {"min", 60e9}, {"h", 3600e9}};
  return std::chrono::nanoseconds{
      static_cast<std::int64_t>(parse_quantity(text, units, "a time with a unit, such as 10ms"))};
}

std::uint64_t parse_count(std::string_view text, std::uint64_t least, std::uint64_t most) {
  const std::string trimmed = boost::trim_copy(std::string{text});
  const char* const end = trimmed.data() + trimmed.size();
  std::uint64_t count = 0;
  const auto [rest, error] = std::from_chars(trimmed.data(), end, count);
  if (error != std::errc{} || rest != end || count < least || count > most) {
    throw ConfigurationError{
        fmt::format("{:?} is not a whole number from {} to {}", text, least, most)};
  }
  return count;
}

}  // namespace tessera
