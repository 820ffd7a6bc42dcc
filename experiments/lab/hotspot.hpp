#pragma once

#include <tessera/experiments/lab/trial.hpp>

namespace tessera::experiments {

/// Whether it names one of HotSpot's collectors, as "hotspot-g1" does. Throws a ConfigurationError
/// for an unknown name of that form.
bool is_hotspot(std::string_view collector);

/// Whether the settings choose one of those, so that a run is the Java twin's.
bool runs_twin(const Settings& settings);

/// The flags of our heap that this one of them has no use for.
std::vector<std::string> ignored_by_hotspot(std::string_view collector);

/// Throws a ConfigurationError unless the workload's Java twin could run with these settings.
void require_twin(const Subject& subject, const Settings& settings);

/// Throws a ConfigurationError if there is no JDK under JAVA_HOME, or else on PATH.
void require_jdk();

/// What that JDK prints for `java -version`.
const std::string& java_version();

Trial run_twin(const Subject& subject, const Settings& settings, const Path& folder);

}  // namespace tessera::experiments
