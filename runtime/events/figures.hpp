#pragma once

#include <map>
#include <string>

namespace tessera::internals {

/// Numbers by name, which a collector, a policy or a workload adds to what is reported.
using Figures = std::map<std::string, double>;

}  // namespace tessera::internals
