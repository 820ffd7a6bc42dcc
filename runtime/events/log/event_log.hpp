#pragma once

#include <cstdio>
#include <memory>

#include <tessera/runtime/events/events.hpp>
#include <tessera/runtime/options/heap_options.hpp>

namespace tessera::internals {

/// Writes events as JSON Lines. Each line is flushed, so a crash loses none that is whole.
class EventLog : public Listener, detail::NonCopyable {
 public:
  static constexpr int kFormatVersion = 1;

  /// Opens `options.events`, with the process's id for "%p". If an earlier heap of this process
  /// wrote there, "gc.jsonl" becomes "gc.2.jsonl". Throws ConfigurationError.
  explicit EventLog(const HeapOptions& options);
  ~EventLog() override { end(); }

  void on_pause(const PauseRecord& pause) override;
  void on_stall(const StallRecord& stall) override;
  void on_cycle(const CycleRecord& cycle) override;
  void on_evacuation(const EvacuationRecord& record) override;
  void on_straggler(const StragglerRecord& record) override;
  void on_class(const ClassRecord& record) override;
  void on_finalizer(const FinalizerRecord& record) override;
  void on_census(const Census& census) override;
  void on_profile(const Profile& profile) override;
  void on_requests(const RequestBatch& batch) override;
  void on_mark(const MarkRecord& mark) override;
  void on_out_of_memory(const OutOfMemoryRecord& record) override;

  /// Writes the last line, for a log that will never be destroyed.
  void end();

  /// False once a write has failed, which is also reported on standard error.
  bool is_complete() const { return complete_.load(); }

 private:
  bool write(const std::string& line);
  void append(const std::string& line);

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  Clock::time_point origin_ = Clock::now();
  std::size_t whole_bytes_ = 0;
  std::atomic<bool> complete_ = true;
};

/// With the id of this process for each "%p" in the file's name.
std::string with_process_id(const std::string& pattern);

/// "gc.jsonl" and "trees" give "gc.trees.jsonl". A device or a pipe keeps its name.
std::string labelled_path(const std::string& path, const std::string& label);

}  // namespace tessera::internals
