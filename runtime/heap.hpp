#pragma once

// The one header that a program needs. docs/api.md is its manual.

#include <memory>

// The inline code has variables that a program must share with the shared library, even if it
// hides its own symbols.
#pragma GCC visibility push(default)

#include <tessera/regions/errors.hpp>
#include <tessera/runtime/classes/classes.hpp>
#include <tessera/runtime/collectors/toolkit/test_controls.hpp>
#include <tessera/runtime/collectors/toolkit/workers/worker_pool.hpp>
#include <tessera/runtime/events/recorder.hpp>
#include <tessera/runtime/finalizers/external_memory.hpp>
#include <tessera/runtime/finalizers/finalizers.hpp>
#include <tessera/runtime/inspection/heap_dump.hpp>
#include <tessera/runtime/inspection/inspection.hpp>
#include <tessera/runtime/mutators/request.hpp>
#include <tessera/runtime/mutators/roots.hpp>
#include <tessera/runtime/objects/identity.hpp>
#include <tessera/runtime/objects/monitor.hpp>
#include <tessera/runtime/options/heap_options.hpp>
#include <tessera/runtime/references/weak_handle.hpp>

namespace tessera::internals {

/// In bytes. `options().size` is the limit.
struct MemoryUse {
  std::size_t used = 0;      // in regions that hold objects, dead or alive
  std::size_t size = 0;      // what the heap may fill before it collects or grows
  std::size_t touched = 0;   // what has been used, and not given back to the system since
  std::size_t external = 0;  // what the host has reported
};

/// A garbage-collected heap. It must outlive its Mutators and every kind of root and handle, except
/// when the process ends: docs/api.md says how.
class Heap {
 public:
  /// Throws ConfigurationError.
  explicit Heap(const HeapOptions& options = {});
  ~Heap();
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;

  /// The options in force, with every default filled in.
  const HeapOptions& options() const;

  RegionCounts regions() const;
  MemoryUse memory() const;
  FinalizerCounts finalizers() const;
  ClassCounts classes() const;

  /// Waits for the finalizer that is running, if any, and skips the rest for good. The destructor
  /// does this too. An attached thread must call it inside `blocking`.
  void stop_finalizers();

  /// Measurements and reports leave out what comes before the first and after the second. Any
  /// thread may call them, attached or not.
  void end_warmup();
  void end_measurement();

  Events& events();
  TestControls& controls();

  /// False if a write to the event log has failed.
  bool event_log_is_complete() const;

  /// Lets a Mutator be made from a Heap.
  operator World&();

  /// For the C API: does the destructor's work. False if threads may still be using this object.
  bool close();

 private:
  struct Parts;
  Parts* parts_;  // the destructor does not always free them
};

}  // namespace tessera::internals

#pragma GCC visibility pop

#include <tessera/runtime/public_names.hpp>
