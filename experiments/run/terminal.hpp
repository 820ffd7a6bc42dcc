#pragma once

// What the command shows to a person.

#include <tessera/experiments/run/run.hpp>

namespace tessera::experiments {

std::string result_table(std::span<const RunResult> results);
std::string catalogue();

}  // namespace tessera::experiments
