#include <tessera/regions/race_points.hpp>
#include <tessera/runtime/events/census.hpp>
#include <tessera/runtime/world/pause.hpp>

namespace tessera::internals {

Coordinator::Coordinator(World& world, MutatorState& self, When when) : world_{world}, self_{self} {
  for (acquire(); when == When::heap_is_still && world_.collector().is_evacuating(); acquire()) {
    release();
    world_.collector().finish_evacuation(self_);
  }
}

Coordinator::~Coordinator() { release(); }

void Coordinator::acquire() {
  world_.safepoints().enter_safe(self_);
  ++thread_sharing.locks;
  world_.safepoints_.coordinator().lock();
}

void Coordinator::release() {
  world_.safepoints_.leave_safe(self_);
  world_.safepoints_.coordinator().unlock();
}

void Coordinator::pause(Cause cause, const std::function<void(Pause&)>& work) noexcept {
  const Uncounted uncounted;
  MutatorState* const caller = running_mutator();
  set_running_mutator(&self_);
  Pause pause{world_};
  PauseRecord& record = pause.record();
  record.id = ++world_.pauses_;
  record.cause = cause;
  const auto verify = [&] {
    if (!world_.options_.verify) return;
    pause.phase("verify", [&] {
      world_.host_roots_.verify_copies();
      world_.collector().verify(pause);
    });
  };

  // A program may have destroyed millions of Globals. Nearly all of that work is done before the
  // others stop, or after they go on.
  world_.globals_.reclaim();
  stop_world(pause);
  world_.globals_.reclaim();
  const GlobalTable::Blocks emptied = world_.globals_.shrink(world_.thread_roots_);
  record.regions_before = world_.regions_.counts();
  HoleSpace* const holes = world_.collector().space_with_holes();
  if (holes != nullptr) record.hole_bytes_before = holes->hole_bytes();
  std::vector<Census> censuses;
  try {
    world_.host_roots_.gather(world_.regions_.geometry().range());
    if (is_census_due()) censuses.push_back(census());
    verify();
    work(pause);
    pause.flush_log();
    if (pause.has_given_all_roots_) world_.host_roots_.refresh_copies();
    verify();
    // A heap with holes is full again when each pause starts, so only this shows what a sweep
    // freed.
    if (holes != nullptr) record.hole_bytes_after = holes->hole_bytes();
    if (!censuses.empty() && record.hole_bytes_after > record.hole_bytes_before)
      censuses.push_back(census());
  } catch (const std::exception& error) {
    fail(std::string{"a pause cannot go on: "} + error.what());
  }
  record.regions_after = world_.regions_.counts();
  // Timed before the wake-up call, in which a woken thread may take this thread's core.
  record.duration = Clock::now() - record.start;
  world_.time_paused_.store(world_.time_paused() + record.duration, std::memory_order_relaxed);
  world_.safepoints_.resume_all();
  race_point();
  world_.regions_.identities().take_discarded();
  for (const Census& taken : censuses) world_.events_.report(taken);
  world_.events_.report(record);
  set_running_mutator(caller);
}

bool Coordinator::is_census_due() const {
  return !world_.options_.events.empty() && Clock::now() >= world_.next_census_;
}

Census Coordinator::census() {
  Census census = take_census(world_.regions_, world_.collector().space_with_holes());
  census.remembered_bytes =
      world_.barrier_->slots().bytes() + world_.collector().remembered_bytes();
  world_.next_census_ = census.at + time_between_censuses(world_.regions_.capacity());
  return census;
}

void Coordinator::stop_world(Pause& pause) {
  PauseRecord& record = pause.record();
  record.start = Clock::now();
  const Participant* const last = world_.safepoints_.stop_all();
  record.time_to_safepoint = Clock::now() - record.start;
  record.last_thread = (last != nullptr ? *last : self_).name();

  std::size_t holders = 0;
  std::size_t allocated = world_.allocated_by_departed_;
  Crossings crossings = std::exchange(world_.crossings_of_departed_, {});
  for (MutatorState* mutator : world_.mutators_) {
    if (mutator->tlab.end != Tlab{}.end) ++holders;
    world_.retire_tlab(*mutator);
    std::size_t& size = mutator->tlab.next_size;
    size = std::max(size / 4, Tlab::kFirstSize);
    mutator->log.flush();
    allocated += mutator->allocated_bytes;
    crossings += std::exchange(mutator->crossings, {});
  }
  record.allocated_bytes = allocated - std::exchange(world_.allocated_at_last_pause_, allocated);
  record.counts_crossings = world_.regions_.placement().counts_crossings();
  record.allocated_across_nodes_bytes = crossings.part_of(record.allocated_bytes);
  // The thread that ran out holds none. Halving rides out a pause that follows another at once.
  world_.allocating_threads_.store(std::max(holders + 1, world_.allocating_threads() / 2),
                                   std::memory_order_relaxed);
}

void Coordinator::handshake(const std::function<void(MutatorState&)>& action) {
  world_.safepoints_.handshake(
      [&](Participant& thread) { action(static_cast<MutatorState&>(thread)); });
}

}  // namespace tessera::internals
