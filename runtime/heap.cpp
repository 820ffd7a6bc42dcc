#include <fmt/core.h>

#include <tessera/runtime/collectors/registry.hpp>
#include <tessera/runtime/collectors/toolkit/toolkit.hpp>
#include <tessera/runtime/events/event_log.hpp>
#include <tessera/runtime/heap.hpp>

namespace tessera {

struct Heap::Parts {
  Parts(const HeapOptions& options, const CollectorKind& kind) : world{options} {
    // Opened late, so that a heap which cannot be made leaves an earlier log alone.
    if (!options.events.empty()) world.events().add(log.emplace(options));
    collector = kind.make(toolkit);
    world.set_collector(*collector);
  }

  World world;
  Toolkit toolkit{world};
  std::optional<EventLog> log;
  std::unique_ptr<Collector> collector;
};

Heap::Heap(const HeapOptions& options) {
  const HeapOptions resolved = resolve(options);
  parts_ = std::make_unique<Parts>(resolved, find_collector(resolved.collector));
}

Heap::~Heap() {
  const std::size_t mutators = parts_->world.mutator_count();
  const std::size_t globals = parts_->world.globals().in_use();
  if (mutators + globals == 0) return;
  fail(fmt::format("a Heap was destroyed before {} of its Mutators and {} of its Globals", mutators,
                   globals));
}

const HeapOptions& Heap::options() const { return parts_->world.options(); }
RegionCounts Heap::regions() const { return parts_->world.regions().counts(); }
Events& Heap::events() { return parts_->world.events(); }
TestControls& Heap::controls() { return parts_->toolkit.controls; }
bool Heap::event_log_is_complete() const { return !parts_->log || parts_->log->is_complete(); }
Heap::operator World&() { return parts_->world; }

}  // namespace tessera
