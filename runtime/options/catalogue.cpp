#include <fmt/format.h>
#include <fmt/ranges.h>

#include <tessera/regions/errors.hpp>
#include <tessera/runtime/options/catalogue.hpp>

namespace tessera::internals {

void refuse_name(std::string_view noun, std::string_view name,
                 std::span<const std::string_view> known) {
  throw ConfigurationError{
      fmt::format("there is no {} {:?}; choose from {}", noun, name, fmt::join(known, ", "))};
}

void refuse_duplicate(std::string_view noun, std::string_view name) {
  fail(fmt::format("the {} {:?} is defined twice", noun, name));
}

}  // namespace tessera::internals
