#include <tessera/runtime/collectors/toolkit/sizing/heap_sizer.hpp>

namespace tessera::internals {
namespace {

std::size_t with_overshoot(double bytes) { return static_cast<std::size_t>(bytes * 1.25); }

}  // namespace

std::size_t HeapSizer::growth_beside_trace(std::size_t traced_bytes) const {
  return less_by(std::max(largest_beside_trace(std::max(last_live_, traced_bytes)),
                          with_overshoot(static_cast<double>(options_.initial_size))),
                 bytes());
}

// Growing spares the program a wait if the trace is nearly done. But threads that outrun the trace
// take its cores, and for them growing only puts the wait off. The limit goes by the live data
// alone, because one that went by the present size would rise with each cycle.
std::size_t HeapSizer::largest_beside_trace(std::size_t live) const {
  return with_overshoot(policy_->usual_size(static_cast<double>(live))) + extra_room_;
}

// A busy program keeps what its live data allowed it to grow to during a trace. It would need
// that again in the next, which would start too soon and go on in cramped steps.
//
// Finalizers free external memory after the trace that found its owners dead, so what one trace
// achieved there shows at the next.
void HeapSizer::after_trace(Pause& pause, std::size_t live, std::size_t room, Duration cost,
                            Trace trace) {
  const bool was_due = is_trace_due();
  const std::size_t before = std::max(bytes(), regions_.used() * options_.region_size);
  const bool is_busy = trace == Trace::concurrent && !was_due;
  if (options_.initial_size != 0) {
    last_live_ = live;
    const std::size_t least_room =
        options_.young_size + RegionTable::kFewestRegions * options_.region_size;
    const double chosen = policy_->choose({.live = static_cast<double>(live),
                                           .occupied = static_cast<double>(less_by(before, room)),
                                           .least_room = static_cast<double>(least_room),
                                           .trace_seconds = in_seconds(cost)});
    policy_->report(pause.record().figures);
    resize(std::max(static_cast<std::size_t>(std::clamp(chosen + static_cast<double>(extra_room_),
                                                        0.0, static_cast<double>(options_.size))),
                    is_busy ? std::min(before, largest_beside_trace(live)) : 0));
  }
  const std::size_t external_before = std::exchange(last_external_, external_.bytes());
  timer_.after_trace(in_seconds(cost), was_due && bytes() > before / 8 * 7 &&
                                           last_external_ >= external_before / 8 * 7);
  next_trace_.store(deadline_after(from_seconds(timer_.seconds())));
}

// Even a heap at its limit resizes once, since other heaps may have given addresses back.
Range HeapSizer::allocate_or_grow(const Pause& /*pause*/, std::size_t object_size,
                                  const std::function<void()>& after_resize,
                                  const std::function<Range()>& try_allocate,
                                  std::size_t first_step) {
  if (const Range memory = try_allocate(); !memory.empty() || options_.initial_size == 0)
    return memory;
  const std::size_t before = bytes();
  const auto try_at = [&](std::size_t regions) {
    resize(regions * options_.region_size);
    after_resize();
    return try_allocate();
  };
  std::size_t regions = std::max(regions_.capacity(), regions_.used());
  do {
    const std::size_t step = std::min(regions / 8, first_step / options_.region_size);
    regions += step + regions_.geometry().regions_for(object_size);
    if (const Range memory = try_at(regions); !memory.empty()) return memory;
    first_step = options_.size;
  } while (regions < regions_.limit());

  // The commitment that a large object was refused may be tied up in this heap's own free regions.
  if (regions_.out_of_reach() != 0 && regions_.geometry().is_humongous(object_size)) {
    regions_.discard_free_memory([] { return true; });
    if (const Range memory = try_at(regions); !memory.empty()) return memory;
  }
  resize(before);
  after_resize();
  return {};
}

// The same limit holds as during the trace, with this room on top, or each cycle would add to it.
void HeapSizer::before_concurrent_trace(const Pause& pause, std::size_t room) {
  const std::size_t least_room = bytes() / 20;
  grow(pause, std::min(less_by(least_room, room),
                       less_by(largest_beside_trace(last_live_) + least_room, bytes())));
}

void HeapSizer::grow(const Pause& /*pause*/, std::size_t more_bytes) {
  if (options_.initial_size != 0 && more_bytes != 0) resize(bytes() + more_bytes);
}

void HeapSizer::resize(std::size_t wanted_bytes) {
  const std::size_t allowed = std::clamp(wanted_bytes, options_.initial_size, options_.size);
  regions_.set_capacity(std::max(divide_up(allowed, options_.region_size), regions_.used()));
  notify_();
}

}  // namespace tessera::internals
