#include <fmt/format.h>

#include <tessera/runtime/classes/intern_pool.hpp>
#include <tessera/runtime/classes/method_area.hpp>
#include <tessera/runtime/collectors/registry.hpp>
#include <tessera/runtime/collectors/toolkit/shrinker.hpp>
#include <tessera/runtime/collectors/toolkit/toolkit.hpp>
#include <tessera/runtime/events/console.hpp>
#include <tessera/runtime/events/event_log.hpp>
#include <tessera/runtime/finalizers/finalization.hpp>
#include <tessera/runtime/heap.hpp>
#include <tessera/runtime/objects/monitor_table.hpp>

namespace tessera {

/// The parts that hold roots of their own.
struct LifeCycle {
  World& world;
  References references{world};
  MonitorTable monitors{world};
  InternPool pool{world, references};
  MethodArea classes{world, references};
  Finalization finalization{world, references};
  ExternalMemory external{world};
};

struct Heap::Parts {
  explicit Parts(const Configuration& chosen) : world{chosen.options} {
    world.events().add(console);
    // Opened late, so that a heap which cannot be made leaves an earlier log alone.
    if (!chosen.options.events.empty()) world.events().add(log.emplace(chosen.options));
    collector = chosen.collector->make(toolkit);
    world.set_collector(*collector);
    if (chosen.options.initial_size != 0) shrinker.emplace(world, toolkit.sizing);
  }

  World world;
  Console console{world.options()};
  std::optional<EventLog> log;
  std::unique_ptr<LifeCycle> life = std::make_unique<LifeCycle>(world);
  Toolkit toolkit{world};
  std::unique_ptr<Collector> collector;
  std::optional<Shrinker> shrinker;
};

Heap::Heap(const HeapOptions& options) {
  refuse_forked_child();
  // A heap with no size takes a share of the addresses that are left, which must still be there.
  static std::mutex one_at_a_time;
  const std::scoped_lock lock{one_at_a_time};
  parts_ = std::make_unique<Parts>(Configuration{options});
  parts_->world.add_part(*this);
}

Heap::~Heap() {
  if (is_forked_child()) {
    std::ignore = parts_.release();
    return;
  }
  const auto require_none = [](std::size_t count, std::string_view what) {
    if (count != 0) fail(fmt::format("a Heap was destroyed before {} of its {}", count, what));
  };
  controls().release();
  stop_finalizers();
  require_none(parts_->world.mutator_count(), "Mutators");
  require_none(parts_->world.host_roots().size(), "HostRoots");
  parts_->shrinker.reset();
  parts_->world.requests().stop();
  parts_->collector.reset();
  parts_->life->classes.unload_all();
  require_none(parts_->life->references.handles().native_holders(), "WeakHandles");
  parts_->life.reset();
  require_none(parts_->world.globals().in_use(), "Globals");
}

const HeapOptions& Heap::options() const { return parts_->world.options(); }
RegionCounts Heap::regions() const { return parts_->world.regions().counts(); }
MemoryUse Heap::memory() const {
  const RegionCounts counts = regions();
  return {.used = counts.used() * options().region_size,
          .size = counts.total() * options().region_size,
          .touched = parts_->world.regions().touched_bytes(),
          .external = parts_->life->external.bytes()};
}

FinalizerCounts Heap::finalizers() const { return parts_->world.part<Finalization>().counts(); }

ClassCounts Heap::classes() const {
  ClassCounts counts = parts_->world.part<MethodArea>().counts();
  counts.interned_strings = parts_->life->pool.size();
  return counts;
}

void Heap::stop_finalizers() { parts_->world.part<Finalization>().stop(); }
void Heap::end_warmup() { parts_->world.requests().mark(Mark::warmup_end); }
void Heap::end_measurement() { parts_->world.requests().mark(Mark::measurement_end); }
Events& Heap::events() { return parts_->world.events(); }
TestControls& Heap::controls() { return parts_->toolkit.controls; }
bool Heap::event_log_is_complete() const { return !parts_->log || parts_->log->is_complete(); }
Heap::operator World&() { return parts_->world; }

}  // namespace tessera
