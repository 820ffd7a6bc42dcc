#pragma once

#include <tessera/experiments/analysis/log_reader.hpp>
#include <tessera/experiments/report/page/page.hpp>

namespace tessera::experiments {

/// A log that does not say what program it is of goes by `name`.
Page run_page(const Log& log, const std::string& name);

}  // namespace tessera::experiments
