#pragma once

#include <tessera/experiments/analysis/log_reader.hpp>
#include <tessera/experiments/report/page/page.hpp>

namespace tessera::experiments {

/// The map of the regions, which plays through time. A log with no census gets none.
void add_region_map(Page& page, const Log& log);

}  // namespace tessera::experiments
