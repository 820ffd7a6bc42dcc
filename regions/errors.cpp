#include <array>
#include <atomic>
#include <cstdlib>

#include <fmt/format.h>

#include <tessera/regions/errors.hpp>

namespace tessera::internals {
namespace {
constexpr int kAbort = -1;
std::atomic<int> failure_status{kAbort};
}  // namespace

void fail(std::string_view message) {
  fmt::print(stderr, "tessera: {}\n", message);
  if (const int status = failure_status.load(); status != kAbort) std::_Exit(status);
  std::abort();
}

void exit_on_failure(int status) { failure_status.store(status); }

std::string format_size(std::size_t bytes) {
  constexpr std::array kUnits{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto value = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; value >= 1024; ++unit) value /= 1024;
  return fmt::format("{:.4g} {}", value, kUnits.at(unit));
}

}  // namespace tessera::internals
