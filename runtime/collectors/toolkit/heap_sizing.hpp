#pragma once

#include <tessera/runtime/collectors/policy/heap_growth.hpp>
#include <tessera/runtime/mutators/world.hpp>
#include <tessera/runtime/references/signal.hpp>

namespace tessera {

/// Moves a heap's capacity between its initial size and its limit. In a heap of fixed size it does
/// nothing. The changes are for pauses.
class HeapSizing {
 public:
  explicit HeapSizing(World& world) : options_{world.options()}, regions_{world.regions()} {}

  /// The present size, and what the limit would add to it.
  std::size_t bytes() const { return regions_.capacity() * options_.region_size; }
  std::size_t bytes_to_limit() const { return options_.size - bytes(); }
  bool has_grown() const { return options_.initial_size != 0 && bytes() > options_.initial_size; }

  /// Follows the live data. `room` is what the program could allocate at the present size.
  void after_trace(std::size_t live, std::size_t room, Duration cost);
  /// Calls `try_allocate`, and grows step by step until that finds room for the object. If even the
  /// limit has none, the size stays as it was. `after_resize` follows each change.
  Range allocate_or_grow(std::size_t object_size, const std::function<void()>& after_resize,
                         const std::function<Range()>& try_allocate);

  /// Whether it is time to find out if the heap could shrink.
  bool is_trace_due() const { return has_grown() && Clock::now() >= next_trace_.load(); }
  Signal& resized() { return resized_; }

 private:
  void resize(std::size_t wanted_bytes);

  const HeapOptions& options_;
  RegionTable& regions_;
  policy::TraceTimer timer_{in_seconds(options_.shrink_interval)};
  std::atomic<Clock::time_point> next_trace_ = deadline_after(options_.shrink_interval);
  Signal resized_;
};

}  // namespace tessera
