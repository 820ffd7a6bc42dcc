#pragma once

#include <tessera/runtime/collectors/policy/heap_sizing.hpp>
#include <tessera/runtime/collectors/policy/trace_timer.hpp>
#include <tessera/runtime/finalizers/external_memory.hpp>
#include <tessera/runtime/world/pause.hpp>

namespace tessera::internals {

/// Moves a heap's capacity between its initial size and its limit, as the HeapSizing policy says.
class HeapSizer {
 public:
  HeapSizer(const HeapOptions& options, RegionTable& regions, const ExternalMemory& external)
      : options_{options}, regions_{regions}, external_{external} {}

  /// The present size, and what the limit would add to it.
  std::size_t bytes() const { return regions_.capacity() * options_.region_size; }
  std::size_t bytes_to_limit() const {
    return less_by(regions_.limit(), regions_.capacity()) * options_.region_size;
  }
  std::size_t limit() const { return regions_.limit() * options_.region_size; }

  /// Keeps the slot log, which is native memory, in proportion to the heap.
  std::size_t most_logged_slots() const { return bytes() / (16 * sizeof(Word)); }

  /// How much the heap may still grow before the end of a concurrent trace, which has found this
  /// much so far.
  std::size_t growth_beside_trace(std::size_t traced_bytes) const;

  /// Assists can spread a trace only over the room that it has, so a heap with next to none grows.
  void before_concurrent_trace(const Pause& pause, std::size_t room);

  /// As far as the limit allows. A heap of fixed size stays as it is.
  void grow(const Pause& pause, std::size_t more_bytes);

  /// In a pause: room that the collector needs beyond what the live data deserves.
  void set_extra_room(std::size_t bytes) { extra_room_ = bytes; }

  enum class Trace : bool { in_pause, concurrent };

  /// Follows the live data. `room` is what the program could allocate at the present size.
  void after_trace(Pause& pause, std::size_t live, std::size_t room, Duration cost, Trace trace);
  /// Calls `try_allocate`, and grows step by step until that finds room for the object. If even the
  /// limit has none, the size stays as it was. `after_resize` follows each change. A step is an
  /// eighth, plus the object, and the first is `first_step` bytes at most.
  Range allocate_or_grow(const Pause& pause, std::size_t object_size,
                         const std::function<void()>& after_resize,
                         const std::function<Range()>& try_allocate, std::size_t first_step);

  /// Whether garbage may be holding memory that could go back to the system, and whether it is time
  /// to find out.
  bool may_hold_too_much() const { return has_grown() || external_.is_considerable(); }
  bool is_trace_due() const { return may_hold_too_much() && Clock::now() >= next_trace_.load(); }
  void when_resized(std::function<void()> notify) { notify_ = std::move(notify); }

 private:
  bool has_grown() const { return options_.initial_size != 0 && bytes() > options_.initial_size; }
  std::size_t largest_beside_trace(std::size_t live) const;
  void resize(std::size_t wanted_bytes);

  const HeapOptions& options_;
  RegionTable& regions_;
  const ExternalMemory& external_;
  std::unique_ptr<policy::HeapSizing> policy_ = policy::chosen<policy::HeapSizing>(options_);
  std::size_t last_live_ = 0;
  std::size_t extra_room_ = 0;
  std::size_t last_external_ = 0;
  policy::TraceTimer timer_{in_seconds(options_.shrink_interval)};
  std::atomic<Clock::time_point> next_trace_ = deadline_after(options_.shrink_interval);
  std::function<void()> notify_;
};

}  // namespace tessera::internals
