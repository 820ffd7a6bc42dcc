#pragma once

#include <tessera/runtime/events/events.hpp>
#include <tessera/runtime/events/records.hpp>

namespace tessera::internals {

/// Keeps a copy of every event from its construction on.
class Recorder : private Listener, detail::NonCopyable {
 public:
  explicit Recorder(Events& events) : events_{events} { events_.add(*this); }
  ~Recorder() override { events_.remove(*this); }

  History history() const { return copy(history_); }
  std::vector<PauseRecord> pauses() const { return copy(history_.pauses); }
  std::vector<StallRecord> stalls() const { return copy(history_.stalls); }
  std::vector<CycleRecord> cycles() const { return copy(history_.cycles); }
  std::vector<EvacuationRecord> evacuations() const { return copy(history_.evacuations); }
  std::vector<StragglerRecord> stragglers() const { return copy(stragglers_); }
  std::vector<ClassRecord> classes() const { return copy(classes_); }
  std::vector<FinalizerRecord> finalizers() const { return copy(finalizers_); }

 private:
  void on_pause(const PauseRecord& pause) override { append(history_.pauses, pause); }
  void on_stall(const StallRecord& stall) override { append(history_.stalls, stall); }
  void on_cycle(const CycleRecord& cycle) override { append(history_.cycles, cycle); }
  void on_evacuation(const EvacuationRecord& record) override {
    append(history_.evacuations, record);
  }
  void on_straggler(const StragglerRecord& record) override { append(stragglers_, record); }
  void on_class(const ClassRecord& record) override { append(classes_, record); }
  void on_finalizer(const FinalizerRecord& record) override { append(finalizers_, record); }
  void on_census(const Census& census) override { append(history_.censuses, census); }
  void on_profile(const Profile& profile) override { append(history_.profiles, profile); }
  void on_requests(const RequestBatch& batch) override { append(history_.requests, batch); }
  void on_mark(const MarkRecord& mark) override { append(history_.marks, mark); }
  void on_out_of_memory(const OutOfMemoryRecord& record) override {
    append(history_.shortages, record);
  }

  template <class Record>
  void append(std::vector<Record>& records, const Record& record) {
    const std::scoped_lock lock{mutex_};
    records.push_back(record);
  }

  template <class Records>
  Records copy(const Records& records) const {
    refuse_forked_child();
    const std::scoped_lock lock{mutex_};
    return records;
  }

  Events& events_;
  mutable std::mutex mutex_;
  History history_;
  std::vector<StragglerRecord> stragglers_;
  std::vector<ClassRecord> classes_;
  std::vector<FinalizerRecord> finalizers_;
};

}  // namespace tessera::internals
