#pragma once

#include <tessera/experiments/lab/tune/tuning.hpp>

namespace tessera::experiments {

std::string tuning_text(const Tuning& tuning);
Json tuning_json(const Tuning& tuning);

}  // namespace tessera::experiments
