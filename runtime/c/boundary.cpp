#include <cstring>

#include <fmt/format.h>
#include <pthread.h>

#include <tessera/runtime/c/boundary.hpp>

namespace tessera::internals::c {
namespace {

constinit thread_local tessera_status last_status = TESSERA_OK;

// Unlike a thread_local string, this is still good in a host's atexit handlers.
pthread_key_t message_key() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    if (pthread_key_create(&made, std::free) != 0) fail("the process has no thread-local key left");
    return made;
  }();
  return key;
}

}  // namespace

tessera_status note_failure(tessera_status status, const char* message) noexcept {
  std::free(pthread_getspecific(message_key()));
  pthread_setspecific(message_key(), strdup(message));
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

}  // namespace tessera::internals::c

tessera_status tessera_last_status() { return tessera::internals::c::last_status; }

const char* tessera_last_message() {
  if (const void* message = pthread_getspecific(tessera::internals::c::message_key()))
    return static_cast<const char*>(message);
  return tessera::internals::c::last_status == TESSERA_OK ? "" : "out of memory";
}
