#pragma once

#include <tessera/experiments/io/process.hpp>
#include <tessera/experiments/lab/subject.hpp>

namespace tessera::experiments {

enum class Status : std::uint8_t { ok, out_of_memory, timed_out, refused, failed };
inline constexpr std::array<std::string_view, 5> kStatusNames{"ok", "out of memory", "timed out",
                                                              "refused", "failed"};

/// One run, in a fresh process.
struct Trial {
  Status status = Status::ok;
  std::string message{};
  Json result = Json::object();  // with the keys of `tessera run --json`, as far as they are known

  bool is_ok() const { return status == Status::ok; }
  bool was_starved() const;
  std::string problem() const;
};

/// Leaves the run's event logs and output in `folder`, which it empties first. A run that goes
/// wrong is a Trial like any other; this throws only if it cannot start.
Trial run_trial(const Subject& subject, const Settings& settings, const Path& folder);

/// By the exit statuses of `tessera run`, which the Java twins share.
Trial trial_from_json_output(const Ending& ending, const Path& folder);

/// One for each heap that the run made, in the order of their names.
std::vector<Path> event_logs_in(const Path& folder);

}  // namespace tessera::experiments
