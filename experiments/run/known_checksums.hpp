#pragma once

#include <optional>

#include <tessera/experiments/run/run.hpp>

namespace tessera::experiments {

/// What the Java twin gives for this workload, shard count and seed, if that is on record.
std::optional<std::uint64_t> known_checksum(const RunPlan& plan);

}  // namespace tessera::experiments
