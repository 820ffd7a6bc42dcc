#pragma once

// Snapshot at the beginning (SATB). While a queue is attached to the write barrier, each reference
// that an old slot loses goes into it. Its owner can thus work on the heap as it was at the pause
// that began its work, however the program changes it. A Marker owns one, and so does reference
// counting. The pre-write barrier that fills it is FieldLogging::log_slot, or under cards
// ThreadLog::enqueue_old_value.

#include <functional>

#include <tessera/barriers/log_buffer.hpp>

namespace tessera::internals {

struct SatbQueue {
  /// Beyond this many entries, the mutators must do some of the marking themselves.
  static constexpr std::size_t kLongestBacklog = std::size_t{1} << 19;

  bool has_backlog() const { return buffers.length() > kLongestBacklog; }

  BufferQueue buffers;

  /// The SATB filter: whether the trace might still miss this object. A barrier that sees every
  /// store needs it, or a program that overwrites the same few references would never let it end.
  alignas(kCacheLine) std::function<bool(Address)> filter;

  /// Marking does not mind a reference that comes twice. Counting does, and pays an atomic
  /// instruction for each slot to rule it out.
  bool needs_each_slot_once = false;
};

}  // namespace tessera::internals
