#pragma once

#include <tessera/runtime/collectors/toolkit/sizing/heap_sizer.hpp>
#include <tessera/runtime/collectors/toolkit/workers/collector_thread.hpp>

namespace tessera::internals {

/// The thread of a heap that can shrink, or that holds external memory. It gives spare pages back
/// to the system, which takes too long for a pause. When a trace is due and the program is too idle
/// to cause it, it asks for one.
class Shrinker {
 public:
  Shrinker(World& world, const HeapSizer& sizing) : world_{world}, sizing_{sizing} {}

  /// Throws ConfigurationError.
  void start_or_wake() {
    const std::scoped_lock lock{start_mutex_};
    if (!thread_.has_started()) thread_.start("the shrinker", [this] { run(); });
    wake();
  }

  void wake() { thread_.wake(); }
  void stop() { thread_.stop(); }

 private:
  void run() {
    thread_.self().may_volunteer = false;
    for (;;) {
      give_back_pages();
      const std::uint64_t pauses = world_.pauses();
      if (!thread_.sleep(time_to_sleep())) return;
      // Any collector answers this request by starting the trace that is due, or advancing it.
      if (world_.pauses() == pauses && sizing_.is_trace_due())
        world_.collector().collect(thread_.self(), Collection::young);
    }
  }

  Duration time_to_sleep() const {
    using namespace std::chrono_literals;
    if (!sizing_.may_hold_too_much()) return Duration::max();
    return std::clamp<Duration>(world_.options().shrink_interval, 1ms,
                                sizing_.is_trace_due() ? 100ms : 1000ms);
  }

  // A little excess is let be, or a heap whose size wavers would drop and touch the same pages over
  // and over.
  void give_back_pages() {
    RegionTable& regions = world_.regions();
    const HeapMemory& memory = regions.memory();
    if (memory.touched_bytes() <= sizing_.bytes() + sizing_.bytes() / 8) return;
    regions.discard_free_memory([&] {
      thread_.poll();
      return memory.touched_bytes() > sizing_.bytes() && !thread_.is_stopping();
    });
  }

  World& world_;
  const HeapSizer& sizing_;
  std::mutex start_mutex_;
  CollectorThread thread_{world_, "shrinker"};
};

}  // namespace tessera::internals
