#pragma once

#include <tessera/experiments/analysis/log_reader.hpp>

namespace tessera::experiments {

/// As `java -Xlog:gc*` would write it, for GCViewer and GCToolKit.
std::string hotspot_log(const Log& log);

/// For Perfetto.
std::string chrome_trace(const Log& log);

/// Every pause and stall, in the order in which they began.
std::string events_csv(const Log& log);

}  // namespace tessera::experiments
