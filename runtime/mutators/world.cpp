#include <tessera/regions/race_points.hpp>
#include <tessera/runtime/mutators/world.hpp>
#include <tessera/runtime/options/cpu_limits.hpp>

namespace tessera {

World::World(HeapOptions options)
    : options_{std::move(options)},
      regions_{{.size = options_.size,
                .initial_size = options_.initial_size,
                .region_size = options_.region_size,
                .pretouch = options_.pretouch,
                .scribble = options_.verify,
                .numa = options_.numa == "local" ? Numa::local
                        : options_.numa == "off" ? Numa::off
                                                 : Numa::interleave,
                .topology = options_.topology}},
      log_bits_{regions_.reserved(), regions_.table_backing()},
      safepoints_{events_, options_.safepoint_timeout,
                  std::min(options_.gc_workers, available_cores(options_.cpus)) - 1} {
  if (options_.barrier == "card")
    logs_.cards = &cards_.emplace(regions_.reserved(), regions_.table_backing());
  watch_for_forks([] {
    if (MutatorState* const mutator = running_mutator()) mutator->limit.store(0);
  });
}

void World::attach(MutatorState& self) {
  const std::scoped_lock lock{safepoints_.coordinator()};
  self.cards.follow();
  safepoints_.add(self);
  mutators_.push_back(&self);
  safepoints_.leave_safe(self);
}

void World::detach(MutatorState& self) {
  retire_buffer(self);
  self.log.flush();
  race_point();
  safepoints_.enter_safe(self);
  const std::scoped_lock lock{safepoints_.coordinator()};
  safepoints_.remove(self);
  globals_.adopt(self.recent_globals);
  allocated_by_departed_ += self.allocated_bytes;
  std::erase(mutators_, &self);
}

void World::retire_buffer(MutatorState& mutator) {
  const Range unused{mutator.buffer.cursor, mutator.buffer.end};
  if (!unused.empty()) collector_->give_back(unused);
  mutator.allocated_bytes -= unused.size();
  mutator.buffer = {.next_slice = mutator.buffer.next_slice};
  mutator.limit.store(0, std::memory_order_relaxed);
}

}  // namespace tessera
