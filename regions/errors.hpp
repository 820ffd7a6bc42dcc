#pragma once

#include <cstddef>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>

namespace tessera::internals {

/// A bad option, or a heap that cannot be made.
class ConfigurationError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An allocation that no collection could make room for. The heap still works afterwards.
class OutOfMemory : public std::bad_alloc {
 public:
  explicit OutOfMemory(const std::string& reason) : reason_{"out of memory: " + reason} {}
  const char* what() const noexcept override { return reason_.what(); }

  /// The same error with more said.
  OutOfMemory with(const std::string& more) const {
    OutOfMemory longer{*this};
    longer.reason_ = std::runtime_error{what() + more};
    return longer;
  }

 private:
  std::runtime_error reason_;  // a string that copies without throwing
};

/// Reports a damaged heap or a misused API on standard error, and ends the process.
[[noreturn]] void fail(std::string_view message);

/// Makes `fail` exit with this status rather than abort.
void exit_on_failure(int status);

/// A size for a message, such as "1.5 MiB".
std::string format_size(std::size_t bytes);

}  // namespace tessera::internals
