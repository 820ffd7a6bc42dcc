#pragma once

#include <tessera/runtime/collectors/refcount/counts.hpp>
#include <tessera/runtime/collectors/toolkit/marking/reference_processing.hpp>
#include <tessera/runtime/collectors/toolkit/toolkit.hpp>

namespace tessera::internals::refcount {

enum class Stage : std::uint8_t { increments, decrements, weakly_held, reviving };

/// The parallel steps of a counting pause, in their order.
///
/// An object's slots are counted exactly while its own count is not zero. A root, a soft reference
/// that is kept, and an ephemeron's value only *hold* their targets: for one pause, after which the
/// next takes that count back. Other weak slots are never counted.
class Counter : detail::NonCopyable {
 public:
  explicit Counter(Toolkit& toolkit) : toolkit_{toolkit}, counts_{toolkit.regions} {
    old_values_.needs_each_slot_once = true;
    toolkit.barrier.satb = &old_values_;
  }
  ~Counter() { toolkit_.barrier.satb = nullptr; }

  /// For a trace, it makes every object count as new. The steps below then amount to one.
  void begin(const Team& team, bool is_trace, std::uint64_t soft_cutoff);

  /// Holds the roots, and counts what the logged slots now refer to.
  void increment(const Team& team);

  /// Takes back what those slots referred to at the last pause, and the holds of that pause.
  void decrement(const Team& team);

  /// Decides the fate of every Reference from its target's count. Objects that are to be kept or
  /// finalized are counted up again: nothing has been freed yet.
  void process_references(const Team& team, ReferenceProcessing& references);

  Counts& counts() { return counts_; }

  /// For reference processing.
  Reach reach(Address object) const;

  /// Whether this slot of an object is one of those that are counted.
  static bool is_counted(Address object, Role role, Address slot) {
    return role < Role::soft ||
           (slot != target_slot(object) && (role != Role::ephemeron || slot != value_slot(object)));
  }

 private:
  template <Stage Now>
  class Worker;

  template <Stage Now, class Seed>
  void run(const Team& team, std::string_view phase, Seed seed);

  SatbQueue old_values_;  // what the logged slots referred to at the last pause
  Toolkit& toolkit_;
  Counts counts_;
  bool is_trace_ = false;
  BufferQueue holds_;
  LogBuffers last_holds_;
  BufferQueue references_;  // every Reference that has a count, and some that have lost it
  BufferQueue revived_;
  std::mutex mutex_;  // for adding up the workers' live bytes
};

}  // namespace tessera::internals::refcount
