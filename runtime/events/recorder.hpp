#pragma once

#include <tessera/runtime/events/events.hpp>

namespace tessera {

/// Keeps a copy of every event from its construction on.
class Recorder : private Listener {
 public:
  explicit Recorder(Events& events) : events_{events} { events_.add(*this); }
  ~Recorder() override { events_.remove(*this); }
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  std::vector<PauseRecord> pauses() const { return copy(pauses_); }
  std::vector<StallRecord> stalls() const { return copy(stalls_); }
  std::vector<CycleRecord> cycles() const { return copy(cycles_); }
  std::vector<StragglerRecord> stragglers() const { return copy(stragglers_); }
  std::vector<ClassRecord> classes() const { return copy(classes_); }
  std::vector<FinalizerRecord> finalizers() const { return copy(finalizers_); }

 private:
  void on_pause(const PauseRecord& pause) override { append(pauses_, pause); }
  void on_stall(const StallRecord& stall) override { append(stalls_, stall); }
  void on_cycle(const CycleRecord& cycle) override { append(cycles_, cycle); }
  void on_straggler(const StragglerRecord& record) override { append(stragglers_, record); }
  void on_class(const ClassRecord& record) override { append(classes_, record); }
  void on_finalizer(const FinalizerRecord& record) override { append(finalizers_, record); }

  template <class Record>
  void append(std::vector<Record>& records, const Record& record) {
    const std::scoped_lock lock{mutex_};
    records.push_back(record);
  }

  template <class Record>
  std::vector<Record> copy(const std::vector<Record>& records) const {
    refuse_forked_child();
    const std::scoped_lock lock{mutex_};
    return records;
  }

  Events& events_;
  mutable std::mutex mutex_;
  std::vector<PauseRecord> pauses_;
  std::vector<StallRecord> stalls_;
  std::vector<CycleRecord> cycles_;
  std::vector<StragglerRecord> stragglers_;
  std::vector<ClassRecord> classes_;
  std::vector<FinalizerRecord> finalizers_;
};

}  // namespace tessera
