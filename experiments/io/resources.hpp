#pragma once

#include <map>
#include <string_view>

namespace tessera::experiments {

/// Files of the source tree that are built into the command, by their paths, and "dygraphs".
const std::map<std::string_view, std::string_view>& resources();

}  // namespace tessera::experiments
