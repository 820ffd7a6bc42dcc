#pragma once

// The processes of a run that made a heap, and ended before the laboratory stopped anything.

#include <optional>
#include <vector>

#include <tessera/experiments/io/files.hpp>
#include <tessera/regions/internal_names.hpp>
#include <tessera/runtime/events/log/fate.hpp>

namespace tessera::experiments {

struct Departure {
  std::string process;       // its id
  std::optional<Fate> fate;  // nothing if it had no chance to tell

  /// Whether it ended in a way that no script would have asked for.
  bool is_crash() const;
};

/// Those that are gone by now, of the processes that tell their fates in this folder.
std::vector<Departure> departures_in(const Path& folder);

}  // namespace tessera::experiments
