#pragma once

#include <functional>

#include <tessera/experiments/traces/format/trace_file.hpp>

namespace tessera::traces {

struct Compiled {
  Contents contents;
  bool has_end = false;  // false if the JVM crashed or was killed
};

/// Turns a journal into a trace, and removes the journal. It keeps a file of its own beside that
/// meanwhile. `on_progress` gets the share that is done. Throws std::runtime_error if the journal
/// is empty.
Compiled compile(const Path& journal, const Path& trace, std::vector<std::string> command,
                 const std::function<void(double)>& on_progress);

}  // namespace tessera::traces
