#include <tessera/runtime/collectors/toolkit/shrinker.hpp>
#include <tessera/runtime/mutators/threads.hpp>

namespace tessera {

Shrinker::Shrinker(World& world, HeapSizing& sizing)
    : world_{world}, sizing_{sizing}, thread_{start_thread("the shrinker", [this] { run(); })} {}

Shrinker::~Shrinker() {
  is_closing_.store(true);
  sizing_.resized().raise();
}

void Shrinker::run() {
  world_.pinning().confine_this_thread();
  self_.may_volunteer = false;
  world_.attach(self_);
  set_running_mutator(&self_);
  for (;;) {
    const std::uint64_t resizes = sizing_.resized().count();
    if (is_closing_.load()) break;
    give_back_pages();
    const std::uint64_t pauses = world_.pauses();
    {
      const SafeScope safe{world_.safepoints(), self_};
      sizing_.resized().wait_until(resizes, deadline_after(time_to_sleep()));
    }
    // Any collector makes a due trace of this request, or takes the next step of one.
    if (world_.pauses() == pauses && sizing_.is_trace_due() && !is_closing_.load())
      world_.collector().collect(self_, Collection::young);
  }
  set_running_mutator(nullptr);
  world_.detach(self_);
}

Duration Shrinker::time_to_sleep() const {
  using namespace std::chrono_literals;
  if (!sizing_.may_hold_too_much()) return Duration::max();
  return std::clamp<Duration>(world_.options().shrink_interval, 1ms,
                              sizing_.is_trace_due() ? 100ms : 1000ms);
}

// A little excess is let be, or a heap whose
// size wavers would drop and touch the same pages over and over.
void Shrinker::give_back_pages() {
  RegionTable& regions = world_.regions();
  const HeapMemory& memory = regions.memory();
  if (memory.touched_bytes() <= sizing_.bytes() + sizing_.bytes() / 8) return;
  regions.discard_free_memory([&] {
    world_.safepoints().poll(self_);
    return memory.touched_bytes() > sizing_.bytes() && !is_closing_.load();
  });
}

}  // namespace tessera
