#include <deque>
#include <map>

#include <tessera/experiments/traces/replay/interpreter.hpp>
#include <tessera/experiments/traces/replay/trace_workload.hpp>

namespace tessera::traces {
namespace {

class Replay final : public workloads::Workload {
 public:
  Replay(Mutator& m, const TraceFile& file, std::span<const ReplayType> types, unsigned shards)
      : threads_{file.contents().threads.size()} {
    for (unsigned shard = 0; shard < shards; ++shard) copies_.emplace_back(m, file, types);
  }

  std::unique_ptr<workloads::Shard> new_shard(Mutator& /*m*/, unsigned index,
                                              workloads::Rng /*rng*/) override {
    return std::make_unique<Interpreter>(copies_[index / threads_], index % threads_);
  }

  void interrupt() override {
    for (TraceCopy& copy : copies_) copy.progress.interrupt();
  }

  std::uint64_t final_checksum() override {
    std::uint64_t sum = 0;
    for (const TraceCopy& copy : copies_) sum += copy.checksum();
    return sum;
  }

 private:
  std::size_t threads_;
  std::deque<TraceCopy> copies_;
};

/// Three times the most that was alive, like a built-in workload's.
std::size_t heap_for_one_copy(const Statistics& statistics) {
  const auto limited = [](std::uint64_t bytes) { return std::min<std::uint64_t>(bytes, 1024_GiB); };
  return std::max(32_MiB, 3 * limited(statistics.peak_live_bytes) +
                              2 * limited(statistics.largest_object_bytes));
}

class OpenTrace {
 public:
  explicit OpenTrace(const Path& path) : file_{path}, name_{path.stem()} {}

  const workloads::WorkloadKind& kind() const { return kind_; }

 private:
  // The laboratory opens traces only to plan their runs, so the types wait for a run.
  std::unique_ptr<workloads::Workload> replay(Mutator& m, unsigned shards) try {
    if (types_.empty()) types_ = define_types(file_.contents().types);
    return std::make_unique<Replay>(m, file_, types_, shards);
  } catch (const Malformed& error) {
    file_.refuse_as_damaged(error.what());
  }

  TraceFile file_;
  std::string name_;
  std::vector<ReplayType> types_;
  workloads::WorkloadKind kind_{
      .name = name_,
      .steps_per_shard = file_.contents().steps,
      .heap_at_64_shards = 64 * heap_for_one_copy(file_.contents().statistics),
      .make = std::bind_front(&OpenTrace::replay, this),
      .has_java_twin = false,
      .recorded = {{.threads = static_cast<unsigned>(file_.contents().threads.size()),
                    .checksum = file_.contents().checksum}}};
};

}  // namespace

const workloads::WorkloadKind& trace_workload(const Path& path) {
  static std::map<Path, OpenTrace> open;
  return open.try_emplace(absolute(path), path).first->second.kind();
}

}  // namespace tessera::traces
