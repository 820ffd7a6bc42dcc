#pragma once

#include <tessera/runtime/events/events.hpp>
#include <tessera/runtime/options/heap_options.hpp>

namespace tessera::internals {

/// Prints on standard error what the verbose and trace options ask for, and any stuck finalizer or
/// thread that holds up a pause.
class Console : public Listener {
 public:
  explicit Console(const HeapOptions& options) : options_{options} {}

  void on_pause(const PauseRecord& pause) override;
  void on_cycle(const CycleRecord& cycle) override;
  void on_evacuation(const EvacuationRecord& record) override;
  void on_straggler(const StragglerRecord& record) override;
  void on_class(const ClassRecord& record) override;
  void on_finalizer(const FinalizerRecord& record) override;

 private:
  void print(std::string_view tag, const std::string& text) const;

  const HeapOptions& options_;
  Clock::time_point origin_ = Clock::now();
};

}  // namespace tessera::internals
