#pragma once

#include <tessera/experiments/run/run.hpp>

namespace tessera::experiments {

inline constexpr int kResultFormatVersion = 1;

/// docs/command.md describes the keys.
std::string result_json(const RunResult& result);

/// One object, with the runs in an array.
std::string suite_json(std::span<const RunResult> results);

}  // namespace tessera::experiments
