#pragma once

#include <tessera/experiments/io/files.hpp>
#include <tessera/regions/internal_names.hpp>
#include <tessera/runtime/events/records.hpp>

namespace tessera::traces {

struct RecordPlan {
  std::vector<std::string> command;
  experiments::Path out;
  Duration duration{};  // zero to wait for the program
  bool as_json = false;
};

/// Returns the program's exit status as a shell would give it, or zero if its time ran out. If that
/// is zero and the agent failed, it returns one.
int record_command(const RecordPlan& plan);

}  // namespace tessera::traces
