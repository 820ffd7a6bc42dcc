#pragma once

#include <mutex>

#include <tessera/regions/os/forks.hpp>
#include <tessera/runtime/events/records.hpp>

namespace tessera::internals {

/// Called one event at a time, after the event and on the thread that caused it. A listener must
/// be quick, must not throw and must not use the heap.
class Listener {
 public:
  virtual ~Listener() = default;
  virtual void on_pause(const PauseRecord& /*pause*/) {}
  virtual void on_stall(const StallRecord& /*stall*/) {}
  virtual void on_cycle(const CycleRecord& /*cycle*/) {}
  virtual void on_evacuation(const EvacuationRecord& /*record*/) {}
  virtual void on_straggler(const StragglerRecord& /*record*/) {}
  virtual void on_class(const ClassRecord& /*record*/) {}
  virtual void on_finalizer(const FinalizerRecord& /*record*/) {}
  virtual void on_census(const Census& /*census*/) {}
  virtual void on_profile(const Profile& /*profile*/) {}
  virtual void on_requests(const RequestBatch& /*batch*/) {}
  virtual void on_mark(const MarkRecord& /*mark*/) {}
  virtual void on_out_of_memory(const OutOfMemoryRecord& /*record*/) {}
};

/// Passes a heap's events to its listeners.
class Events {
 public:
  void add(Listener& listener) {
    const std::scoped_lock lock{mutex_};
    listeners_.push_back(&listener);
  }

  /// The listener is not called once this returns.
  void remove(Listener& listener) {
    if (is_forked_child()) return;
    const std::scoped_lock lock{mutex_};
    std::erase(listeners_, &listener);
  }

  void report(const PauseRecord& pause) { tell(&Listener::on_pause, pause); }
  void report(const StallRecord& stall) { tell(&Listener::on_stall, stall); }
  void report(const CycleRecord& cycle) { tell(&Listener::on_cycle, cycle); }
  void report(const EvacuationRecord& record) { tell(&Listener::on_evacuation, record); }
  void report(const StragglerRecord& record) { tell(&Listener::on_straggler, record); }
  void report(const ClassRecord& record) { tell(&Listener::on_class, record); }
  void report(const FinalizerRecord& record) { tell(&Listener::on_finalizer, record); }
  void report(const Census& census) { tell(&Listener::on_census, census); }
  void report(const Profile& profile) { tell(&Listener::on_profile, profile); }
  void report(const RequestBatch& batch) { tell(&Listener::on_requests, batch); }
  void report(const MarkRecord& mark) { tell(&Listener::on_mark, mark); }
  void report(const OutOfMemoryRecord& record) { tell(&Listener::on_out_of_memory, record); }

 private:
  template <class Record>
  void tell(void (Listener::*method)(const Record&), const Record& record) noexcept {
    const std::scoped_lock lock{mutex_};
    for (Listener* listener : listeners_) (listener->*method)(record);
  }

  std::recursive_mutex mutex_;  // a listener may call `exit`, which ends the event log
  std::vector<Listener*> listeners_;
};

}  // namespace tessera::internals
