#include <fmt/format.h>

#include <tessera/runtime/classes/intern_pool.hpp>
#include <tessera/runtime/classes/method_area.hpp>
#include <tessera/runtime/collectors/registry.hpp>
#include <tessera/runtime/collectors/toolkit/sizing/shrinker.hpp>
#include <tessera/runtime/collectors/toolkit/toolkit.hpp>
#include <tessera/runtime/events/console.hpp>
#include <tessera/runtime/events/log/event_log.hpp>
#include <tessera/runtime/finalizers/finalization.hpp>
#include <tessera/runtime/heap.hpp>
#include <tessera/runtime/objects/monitor_table.hpp>
#include <tessera/runtime/threads/process_exit.hpp>

namespace tessera::internals {

/// The parts that hold roots of their own.
struct LifeCycle {
  World& world;
  References references{world};
  MonitorTable monitors;
  InternPool pool{references};
  MethodArea classes{world, references};
  Finalization finalization{world, references};
  ExternalMemory external{world};
};

/// Only the first shortage is dumped. Other threads that run out meanwhile wait for that, since
/// their exceptions might end the process.
class DumpOnShortage final : public ShortageHook {
  void before_throwing(Mutator& m) override {
    if (!m.state().world.options().heap_dump_on_oom) return;
    const std::unique_lock lock = m.blocking([&] { return std::unique_lock{mutex_}; });
    if (!std::exchange(has_dumped_, true)) dump_heap_for_shortage(m);
  }

  std::mutex mutex_;
  bool has_dumped_ = false;
};

struct StopAndDelete {
  void operator()(Collector* collector) const {
    collector->stop_threads();
    delete collector;
  }
};

struct Heap::Parts {
  Parts(Heap& heap, const Configuration& chosen) : world{chosen.options} {
    world.parts() = {&heap,
                     &life->references,
                     &life->monitors,
                     &life->pool,
                     &life->classes,
                     &life->finalization,
                     &life->finalization,
                     &life->external,
                     &dump_on_shortage};
    world.events().add(console);
    // Opened late, so that a heap which cannot be made leaves an earlier log alone.
    if (!chosen.options.events.empty()) world.events().add(log.emplace(chosen.options));
    toolkit.sizing.when_resized([this] { shrinker.wake(); });
    life->external.when_considerable([this] { shrinker.start_or_wake(); });
    collector.reset(chosen.collector->make(toolkit).release());
    world.set_collector(*collector);
    collector->start_threads();
    if (chosen.options.initial_size != 0) shrinker.start_or_wake();
  }

  bool is_in_use();
  bool take_down();
  void leave_standing();

  World world;
  DumpOnShortage dump_on_shortage;
  Console console{world.options()};
  std::optional<EventLog> log;
  std::unique_ptr<LifeCycle> life = std::make_unique<LifeCycle>(world);
  Toolkit toolkit{world, life->references, life->external};
  std::unique_ptr<Collector, StopAndDelete> collector;
  Shrinker shrinker{world, toolkit.sizing};
};

bool Heap::Parts::is_in_use() {
  const std::size_t count = world.mutator_count().load(std::memory_order_acquire);
  const MutatorState* const self = running_mutator();
  if (self != nullptr && &self->world == &world && !is_thread_ending())
    fail(fmt::format("a Heap was destroyed before {} of its Mutators", count));
  return count != 0 || life->finalization.is_own_thread();
}

/// False if it had to stop at something that `exit` has left on a stack.
bool Heap::Parts::take_down() {
  const auto are_gone = [](std::size_t count, std::string_view what) {
    if (count != 0 && !is_thread_ending())
      fail(fmt::format("a Heap was destroyed before {} of its {}", count, what));
    return count == 0;
  };
  life->finalization.stop();
  if (!are_gone(world.host_roots().size(), "HostRoots")) return false;
  shrinker.stop();
  world.requests().stop();
  collector.reset();
  life->classes.unload_all();
  if (!are_gone(life->references.handles().native_holders(), "WeakHandles")) return false;
  life.reset();
  return are_gone(world.globals().in_use(), "Globals");
}

// The calling thread will never poll again, and the others may still need pauses.
void Heap::Parts::leave_standing() {
  if (MutatorState* const self = running_mutator(); self != nullptr && &self->world == &world) {
    set_running_mutator(nullptr);
    world.safepoints().enter_safe(*self);
  }
  if (life) life->finalization.stop_without_joining();
  world.requests().try_to_flush();
  if (!log) return;
  world.events().remove(*log);
  log->end();
}

Heap::Heap(const HeapOptions& options) {
  refuse_forked_child();
  watch_for_thread_end();
  parts_ = new Parts{*this, Configuration{options}};
}

Heap::~Heap() { close(); }

// A thread that is still attached may go on using the heap until the process ends, as a daemon
// thread does in Java. So then nothing is freed, and `parts_` stays as it is.
bool Heap::close() {
  if (parts_ == nullptr || is_forked_child()) return true;
  controls().release();
  if (parts_->is_in_use() || !parts_->take_down()) {
    parts_->leave_standing();
    return false;
  }
  delete std::exchange(parts_, nullptr);
  return true;
}

const HeapOptions& Heap::options() const { return parts_->world.options(); }
RegionCounts Heap::regions() const { return parts_->world.regions().counts(); }
MemoryUse Heap::memory() const {
  const RegionCounts counts = regions();
  return {.used = counts.used() * options().region_size,
          .size = counts.total() * options().region_size,
          .touched = parts_->world.regions().memory().touched_bytes(),
          .external = parts_->life->external.bytes()};
}

FinalizerCounts Heap::finalizers() const { return parts_->life->finalization.counts(); }

ClassCounts Heap::classes() const {
  ClassCounts counts = parts_->life->classes.counts();
  counts.interned_strings = parts_->life->pool.size();
  return counts;
}

void Heap::stop_finalizers() { parts_->life->finalization.stop(); }
void Heap::end_warmup() { parts_->world.requests().mark(Mark::warmup_end); }
void Heap::end_measurement() { parts_->world.requests().mark(Mark::measurement_end); }
Events& Heap::events() { return parts_->world.events(); }
TestControls& Heap::controls() { return parts_->toolkit.controls; }
bool Heap::event_log_is_complete() const { return !parts_->log || parts_->log->is_complete(); }
Heap::operator World&() { return parts_->world; }

}  // namespace tessera::internals
