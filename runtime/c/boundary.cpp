#include <fmt/core.h>

#include <tessera/runtime/c/boundary.hpp>

namespace tessera::c {
namespace {

constinit thread_local tessera_status last_status = TESSERA_OK;

// Only a pointer is thread-local, since a library that is loaded late has little room for those.
std::unique_ptr<std::string>& last_message() {
  thread_local std::unique_ptr<std::string> message;
  return message;
}

}  // namespace

tessera_status note_failure(tessera_status status, const char* message) noexcept {
  try {
    last_message() = std::make_unique<std::string>(message);
  } catch (const std::bad_alloc&) {
    last_message().reset();
  }
  return last_status = status;
}

tessera_status note_exception() noexcept try { throw; } catch (const std::bad_alloc& error) {
  return note_failure(TESSERA_OUT_OF_MEMORY, error.what());
} catch (const ConfigurationError& error) {
  return note_failure(TESSERA_BAD_CONFIGURATION, error.what());
} catch (const std::invalid_argument& error) {
  return note_failure(TESSERA_INVALID_ARGUMENT, error.what());
} catch (const std::out_of_range& error) {
  return note_failure(TESSERA_OUT_OF_RANGE, error.what());
} catch (const std::logic_error& error) {
  return note_failure(TESSERA_WRONG_STATE, error.what());
} catch (const std::exception& error) {
  return note_failure(TESSERA_FAILED, error.what());
}

void refuse_type(tessera_ref value, std::string_view wanted) {
  const char* const given = tessera_is_object(value) ? tessera_type_name(value)
                            : tessera_is_int(value)  ? "a small integer"
                                                     : "null";
  throw std::invalid_argument{fmt::format("{} is needed, and not {}", wanted, given)};
}

}  // namespace tessera::c

tessera_status tessera_last_status() { return tessera::c::last_status; }

const char* tessera_last_message() {
  if (const auto& message = tessera::c::last_message()) return message->c_str();
  return tessera::c::last_status == TESSERA_OK ? "" : "out of memory";
}
