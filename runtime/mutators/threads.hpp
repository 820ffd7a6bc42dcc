#pragma once

#include <string>
#include <system_error>
#include <thread>

#include <tessera/regions/errors.hpp>

namespace tessera {

/// Throws a ConfigurationError that says which thread the system refused.
template <class Work>
std::jthread start_thread(std::string_view which, Work work) {
  try {
    return std::jthread{std::move(work)};
  } catch (const std::system_error& error) {
    throw ConfigurationError{"cannot start " + std::string{which} + ": " + error.what()};
  }
}

}  // namespace tessera
