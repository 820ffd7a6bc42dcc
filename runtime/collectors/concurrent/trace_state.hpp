#pragma once

#include <tessera/runtime/collectors/concurrent/from_space.hpp>
#include <tessera/runtime/collectors/toolkit/evacuation/plabs.hpp>

namespace tessera::internals::concurrent {

/// Where an evacuation is. The changes that are marked come in pauses.
enum class Stage : std::uint8_t {
  idle,
  walking,   // (pause) after a flip that moves nothing: the logs are read, and then it is idle
  copying,   // (pause) the strong trace
  reviving,  // (pause) the trace from dead objects with finalizers; weak references are decided
  clearing,  // (pause) all references are decided, and are being cleared and queued
  freeing,   // the barrier is off
  freed,     // only the young pause that ends it is left
};

/// What the threads of one heap's evacuations share.
struct TraceState {
  TraceState(Toolkit& tools, BatchedGenerations& heap_generations, std::size_t tracers)
      : toolkit{tools}, generations{heap_generations}, work{tracers} {}

  /// A thread that has finished copying hands in its part.
  void add(const EvacuationTotals& part) {
    const std::scoped_lock lock{mutex};
    totals.add(part);
  }

  Toolkit& toolkit;
  BatchedGenerations& generations;
  FromSpace from{toolkit, generations};
  std::atomic<Stage> stage = Stage::idle;

  // The flip sets these.
  std::optional<Destinations> destinations;
  bool has_identities = false;
  bool walks_promoted = false;
  std::vector<RegionIndex> promoted;  // in place
  std::vector<BufferQueue*> batch_slots;

  WorkPool work;
  Discovery discovery;
  alignas(kCacheLine) BufferQueue grey;  // originals that are forwarded, and have not been scanned
  BufferQueue retired_log;
  BufferQueue put_off;  // slots from that log: see FromSpace::put_off
  std::atomic<std::size_t> next_promoted = 0;

  alignas(kCacheLine) std::atomic<std::size_t> copied_bytes = 0;  // so far, roughly
  std::atomic<std::size_t> visited_slots = 0;
  std::atomic<std::size_t> visited_globals = 0;

  std::mutex mutex;
  EvacuationTotals totals;
  EvacuationRecord record;
};

}  // namespace tessera::internals::concurrent
