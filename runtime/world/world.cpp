#include <tessera/regions/race_points.hpp>
#include <tessera/runtime/options/barrier_kind.hpp>
#include <tessera/runtime/options/cpu_limits.hpp>
#include <tessera/runtime/world/world.hpp>

namespace tessera::internals {

MutatorState::MutatorState(World& owner, std::string thread_name)
    : Participant{std::move(thread_name)}, world{owner}, log{owner.barrier(), limit} {}

void MutatorState::report_stall(StallKind kind, Clock::time_point start) const {
  world.events().report(StallRecord{kind, name(), start, Clock::now() - start});
}

MutatorState* running_mutator() { return static_cast<MutatorState*>(ThreadRoots::running); }

void set_running_mutator(MutatorState* mutator) {
  ThreadRoots::running = mutator;
  ThreadLog::make_current(mutator != nullptr ? &mutator->log : nullptr);
  CardMarker::make_current(mutator != nullptr ? &mutator->cards : nullptr);
}

World::World(HeapOptions options)
    : options_{std::move(options)},
      regions_{{.size = options_.size,
                .initial_size = options_.initial_size,
                .region_size = options_.region_size,
                .pretouch = options_.pretouch,
                .scribble = options_.verify || kChecked,
                .numa = options_.numa == "local" ? Numa::local
                        : options_.numa == "off" ? Numa::off
                                                 : Numa::interleave,
                .topology = options_.topology}},
      log_bits_{regions_.reserved(), regions_.table_backing()},
      barrier_{make_barrier(options_, regions_)},
      safepoints_{options_.safepoint_timeout,
                  [this](const Participant& thread, Duration waited) {
                    events_.report(StragglerRecord{thread.name(), waited});
                  },
                  std::min(options_.gc_workers, available_cores(options_.cpus)) - 1} {
  watch_for_forks([] {
    if (MutatorState* const mutator = running_mutator()) mutator->limit.store(0);
  });
}

void World::attach(MutatorState& self) {
  const std::scoped_lock lock{safepoints_.coordinator()};
  self.cards.follow();
  safepoints_.add(self);
  mutators_.push_back(&self);
  thread_roots_.push_back(&self);
  safepoints_.leave_safe(self);
}

void World::detach(MutatorState& self) {
  retire_tlab(self);
  self.collector_part.reset();
  self.log.flush();
  race_point();
  safepoints_.enter_safe(self);
  const std::scoped_lock lock{safepoints_.coordinator()};
  safepoints_.remove(self);
  globals_.adopt(self.recent_globals);
  allocated_by_departed_ += self.allocated_bytes;
  crossings_of_departed_ += self.crossings;
  std::erase(mutators_, &self);
  std::erase(thread_roots_, &self);
}

void World::retire_tlab(MutatorState& mutator) {
  const Range unused{mutator.tlab.cursor, mutator.tlab.end};
  if (!unused.empty()) collector_->give_back(unused);
  mutator.allocated_bytes -= unused.size();
  mutator.tlab = {.next_size = mutator.tlab.next_size};
  mutator.limit.store(0, std::memory_order_relaxed);
}

}  // namespace tessera::internals
