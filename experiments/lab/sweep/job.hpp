#pragma once

#include <tessera/experiments/lab/binaries.hpp>

namespace tessera::experiments {

/// One run of a sweep, with all that another machine needs to do it.
struct Job {
  std::string sweep;
  std::size_t number = 0;
  Subject subject;
  Settings settings;

  static Job from(const Json& json);
  Json to_json() const;
};

struct JobResult {
  static constexpr int kFormatVersion = 1;

  /// Runs the job here, and leaves its logs in `folder`.
  static JobResult of(const Job& job, const Path& folder);

  /// Throws ConfigurationError, or one of nlohmann-json's errors.
  static JobResult from(const Json& json);
  Json to_json() const;

  /// Runs are averaged only if their binaries agree and this is the same, as in
  /// "AMD EPYC, 2 cores, 24 GiB".
  std::string hardware() const;

  std::string sweep;
  std::size_t number = 0;
  Settings settings;
  Json machine;
  Trial trial;
  Binaries binaries{};
};

}  // namespace tessera::experiments
