#include <tessera/runtime/collectors/toolkit/heap_sizing.hpp>

namespace tessera {

bool HeapSizing::may_grow_beside_trace(std::size_t traced_bytes) const {
  return static_cast<double>(bytes()) <
         policy::largest_size_during_trace(static_cast<double>(std::max(last_live_, traced_bytes)),
                                           options_.headroom / 100.0,
                                           static_cast<double>(options_.initial_size));
}

// Finalizers free external memory after the trace that found its owners dead, so what one trace
// achieved there shows at the next.
void HeapSizing::after_trace(std::size_t live, std::size_t room, Duration cost) {
  const bool was_due = is_trace_due();
  const std::size_t before = std::max(bytes(), regions_.used() * options_.region_size);
  if (options_.initial_size != 0) follow(live, less_by(before, room));
  const std::size_t external_before = std::exchange(last_external_, external_.bytes());
  timer_.after_trace(in_seconds(cost), was_due && bytes() > before / 8 * 7 &&
                                           last_external_ >= external_before / 8 * 7);
  next_trace_.store(deadline_after(
      std::chrono::duration_cast<Duration>(std::chrono::duration<double>{timer_.seconds()})));
}

void HeapSizing::follow(std::size_t live, std::size_t occupied) {
  last_live_ = live;
  const std::size_t least_room =
      options_.young_size + RegionTable::kFewestRegions * options_.region_size;
  resize(static_cast<std::size_t>(
      policy::next_heap_size({.live = static_cast<double>(live),
                              .occupied = static_cast<double>(occupied),
                              .headroom = options_.headroom / 100.0,
                              .least_room = static_cast<double>(least_room)})));
}

// Even a heap at its limit resizes once, since other heaps may have given addresses back.
Range HeapSizing::allocate_or_grow(std::size_t object_size,
                                   const std::function<void()>& after_resize,
                                   const std::function<Range()>& try_allocate) {
  if (const Range memory = try_allocate(); !memory.empty() || options_.initial_size == 0)
    return memory;
  const std::size_t before = bytes();
  std::size_t regions = std::max(regions_.capacity(), regions_.used());
  do {
    regions += regions / 8 + regions_.geometry().regions_for(object_size);
    resize(regions * options_.region_size);
    after_resize();
    if (const Range memory = try_allocate(); !memory.empty()) return memory;
  } while (regions < regions_.limit());
  resize(before);
  after_resize();
  return {};
}

void HeapSizing::resize(std::size_t wanted_bytes) {
  const std::size_t allowed = std::clamp(wanted_bytes, options_.initial_size, options_.size);
  regions_.set_capacity(std::max(divide_up(allowed, options_.region_size), regions_.used()));
  resized_.raise();
}

}  // namespace tessera
