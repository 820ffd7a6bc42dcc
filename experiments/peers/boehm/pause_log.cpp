#include <tessera/experiments/peers/boehm/pause_log.hpp>
#include <tessera/regions/errors.hpp>
#include <tessera/regions/internal_names.hpp>
#include <tessera/runtime/events/log/event_log.hpp>

namespace {

std::optional<tessera::EventLog> event_log;
std::uint64_t pauses = 0;

}  // namespace

std::string open_pause_log() try {
  tessera::HeapOptions given;
  tessera::apply_environment(given);
  if (given.events.empty()) return {};
  event_log.emplace(tessera::HeapOptions{
      .collector = "boehm", .pause_goal = tessera::kNoPauseGoal, .events = given.events});
  return {};
} catch (const tessera::ConfigurationError& error) {
  return error.what();
}

void log_pause(std::chrono::steady_clock::time_point start, std::chrono::nanoseconds duration) {
  if (!event_log) return;
  event_log->on_pause(
      {.id = ++pauses, .cause = tessera::Cause::allocation, .start = start, .duration = duration});
}
