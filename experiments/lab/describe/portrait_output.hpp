#pragma once

#include <tessera/experiments/lab/describe/portrait.hpp>

namespace tessera::experiments {

/// The table for a paper's methodology. One portrait alone also gets its distributions.
std::string portraits_text(std::span<const Portrait> portraits);
std::string portraits_latex(std::span<const Portrait> portraits);
Json portraits_json(std::span<const Portrait> portraits);

}  // namespace tessera::experiments
