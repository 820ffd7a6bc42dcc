#pragma once

#include <tessera/experiments/traces/format/trace_file.hpp>
#include <tessera/experiments/traces/replay/progress.hpp>
#include <tessera/experiments/traces/replay/replay_types.hpp>

namespace tessera::traces {

/// What the threads of one shard share. Its registers are the replay's only roots.
class TraceCopy {
 public:
  TraceCopy(Mutator& m, const TraceFile& trace, std::span<const ReplayType> defined_types);
  ~TraceCopy();
  TraceCopy(const TraceCopy&) = delete;
  TraceCopy& operator=(const TraceCopy&) = delete;

  /// No other thread may be running, and no collection be under way.
  std::uint64_t checksum() const;

  const TraceFile& file;
  std::span<const ReplayType> types;
  std::vector<tessera_ref> registers;
  std::vector<std::atomic<std::uint32_t>> register_types;
  Progress progress;

 private:
  tessera_scanner* scanner_ = nullptr;
};

}  // namespace tessera::traces
