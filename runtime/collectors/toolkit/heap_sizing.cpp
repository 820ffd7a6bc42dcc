#include <tessera/runtime/collectors/toolkit/heap_sizing.hpp>

namespace tessera {

void HeapSizing::after_trace(std::size_t live, std::size_t room, Duration cost) {
  if (options_.initial_size == 0) return;
  const bool was_due = is_trace_due();
  const std::size_t before = std::max(bytes(), regions_.used() * options_.region_size);
  const std::size_t least_room =
      options_.young_size + RegionTable::kFewestRegions * options_.region_size;
  resize(static_cast<std::size_t>(
      policy::next_heap_size({.live = static_cast<double>(live),
                              .occupied = static_cast<double>(before - std::min(room, before)),
                              .headroom = options_.headroom / 100.0,
                              .least_room = static_cast<double>(least_room)})));
  timer_.after_trace(in_seconds(cost), was_due && bytes() > before / 8 * 7);
  next_trace_.store(deadline_after(
      std::chrono::duration_cast<Duration>(std::chrono::duration<double>{timer_.seconds()})));
}

Range HeapSizing::allocate_or_grow(std::size_t object_size,
                                   const std::function<void()>& after_resize,
                                   const std::function<Range()>& try_allocate) {
  if (const Range memory = try_allocate(); !memory.empty() || bytes_to_limit() == 0) return memory;
  const std::size_t before = bytes();
  while (bytes_to_limit() != 0) {
    const std::size_t regions = std::max(regions_.capacity(), regions_.used());
    resize((regions + regions / 8 + regions_.geometry().regions_for(object_size)) *
           options_.region_size);
    after_resize();
    if (const Range memory = try_allocate(); !memory.empty()) return memory;
  }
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
