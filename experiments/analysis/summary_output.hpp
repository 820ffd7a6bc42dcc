#pragma once

#include <tessera/experiments/analysis/summary.hpp>
#include <tessera/experiments/io/table.hpp>

namespace tessera::experiments {

/// The keys that every kind of run has in its result. docs/command.md describes them.
Json summary_json(const Summary& summary);
Json distribution_json(const Distribution& distribution);

/// With a star if there are too few samples for it.
std::string percentile_text(double value, double count, double quantile);

/// A row for each of the steps, pauses, stalls and times to safepoint that there were.
Table latency_table(const Summary& summary);

/// Such as "0% in 1 ms, 35% in 10 ms".
std::string utilisation_text(const Summary& summary);

std::string evacuations_text(const Summary& summary);
std::string node_traffic_text(const NodeTraffic& traffic);

/// Such as "AMD EPYC, 2 cores, 23.5 GiB; Linux 6.1 x86_64".
std::string machine_text(const Json& machine);

/// Such as "Release, GNU 12.2.0, from commit 397d662". Empty if it is not on record.
std::string build_text(const Json& build);

}  // namespace tessera::experiments
