#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <set>

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>

#include <tessera/regions/errors.hpp>
#include <tessera/runtime/options/cpu_limits.hpp>
#include <tessera/runtime/options/quantities.hpp>

namespace tessera::internals {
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

bool parse_switch(std::string_view text) {
  const auto is = [&](const char* word) { return boost::iequals(text, word); };
  if (std::ranges::any_of(std::array{"1", "on", "true", "yes"}, is)) return true;
  if (std::ranges::any_of(std::array{"0", "off", "false", "no"}, is)) return false;
  throw ConfigurationError{fmt::format("{:?} is neither on nor off", text)};
}

std::vector<unsigned> parse_cpu_list(std::string_view text) {
  std::set<unsigned> cpus;
  std::vector<std::string> items;
  if (!text.empty()) boost::split(items, text, boost::is_any_of(","));
  try {
    for (const std::string& item : items) {
      const std::size_t dash = item.find('-');
      const auto first = parse_count(boost::trim_copy(item.substr(0, dash)), 0, kMostCpus - 1);
      const auto last =
          dash == std::string::npos
              ? first
              : parse_count(boost::trim_copy(item.substr(dash + 1)), first, kMostCpus - 1);
      for (auto cpu = first; cpu <= last; ++cpu) cpus.insert(static_cast<unsigned>(cpu));
    }
  } catch (const ConfigurationError& error) {
    throw ConfigurationError{
        fmt::format("--cpus: {:?} is not a list such as 0-3,8: {}", text, error.what())};
  }
  return {cpus.begin(), cpus.end()};
}

}  // namespace tessera::internals
