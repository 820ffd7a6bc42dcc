#include <fmt/format.h>
#include <unistd.h>

#include <tessera/regions/race_points.hpp>
#include <tessera/runtime/mutators/mutator.hpp>
#include <tessera/runtime/threads/process_exit.hpp>
#include <tessera/runtime/world/world.hpp>

namespace tessera::internals {
namespace {

constexpr std::size_t kLargestTlab = 256_KiB;

Range ask_collector(MutatorState& self, MemoryRequest request) {
  Collector& collector = self.world.collector();
  Range memory;
  if (self.deputy) memory = collector.try_allocate(request);  // most need no change of threads
  if (memory.empty()) self.at_normal_priority([&] { memory = collector.allocate(self, request); });
  return memory;
}

}  // namespace

Mutator::Mutator(World& world, std::string name)
    : state_{world, name.empty() ? fmt::format("thread-{}", gettid()) : std::move(name)} {
  if (running_mutator() != nullptr) {
    fail("this thread already has a running Mutator; make the second one inside `blocking`");
  }
  if (const std::size_t size = world.options().pretenure_size; size != 0) {
    inline_array_limit_ = std::min(inline_array_limit_, size);
  }
  watch_for_thread_end();
  world.watch_for_exit();
  state_.cpu.emplace(world.affinity());
  world.mutator_count().fetch_add(1, std::memory_order_relaxed);
  world.attach(state_);
  set_running_mutator(&state_);
  poll();  // threads that only store and leave would otherwise grow the logs without end
}

Mutator::~Mutator() {
  checks::may_collect(state_);
  set_running_mutator(nullptr);
  if (is_forked_child()) return;
  state_.release_monitors();
  state_.world.detach(state_);
  state_.cpu.reset();
  // This pairs with the load in the heap's destructor, which may free the World at once.
  state_.world.mutator_count().fetch_sub(1, std::memory_order_release);
}

Mutator::BlockingScope::BlockingScope(MutatorState& state) : state_{state} {
  checks::may_collect(state_);
  set_running_mutator(nullptr);
  state_.world.safepoints().enter_safe(state_);
}

Mutator::BlockingScope::~BlockingScope() {
  if (running_mutator() != nullptr) fail("a Mutator made inside `blocking` must end there too");
  // A pause may have been half done when this thread forked, so not even reading is safe.
  state_.world.safepoints().leave_safe(state_);
  set_running_mutator(&state_);
}

void Mutator::collect(Collection collection) {
  checks::may_collect(state_);
  state_.at_normal_priority([&] { state_.world.collector().collect(state_, collection); });
}

void Mutator::answer_requests() {
  World& world = state_.world;
  if (world.barrier().needs_collector())
    state_.at_normal_priority([&] { world.collector().on_long_log(state_); });
  world.safepoints().poll(state_);
  restore_limit();
}

void Mutator::restore_limit() {
  race_point("restore the limit");
  state_.limit.store(state_.tlab.zeroed_end);  // before is_asked: see safepoints.cpp
  if (state_.is_asked() || state_.world.barrier().needs_collector()) state_.limit.store(0);
}

Address Mutator::new_small_object(TypeId type, std::size_t size, std::span<Ref* const> references) {
  LocalStack::Frame roots{state_.locals};
  for (const Ref* reference : references) {
    if (reference != nullptr) roots.add(*reference);
  }

  Tlab& tlab = state_.tlab;
  if (state_.limit.load(std::memory_order_relaxed) == 0) answer_requests();
  if (tlab.cursor + size > tlab.end) refill(size);
  const Address object = std::exchange(tlab.cursor, tlab.cursor + size);
  if (tlab.cursor > tlab.zeroed_end) {
    const Address end = std::min(tlab.cursor + Tlab::kZeroingStep, tlab.end);
    zero_objects({tlab.zeroed_end, end});
    // A limit of zero is a request, and has to stay for the next call to find.
    Address old_limit = std::exchange(tlab.zeroed_end, end);
    state_.limit.compare_exchange_strong(old_limit, end);
  }
  header_at(object) = Header{type};

  for (std::size_t next = 0; Ref * reference : references) {
    if (reference != nullptr) *reference = roots[next++];
  }
  return object;
}

Range Mutator::allocate(MemoryRequest request) try {
  World& world = state_.world;
  const Range memory = world.parts().finalization_hooks->allocate(
      *this, [this, &request] { return ask_collector(state_, request); });
  state_.allocated_bytes += memory.size();
  if (const Placement& placement = world.regions().placement(); placement.counts_crossings())
    state_.crossings.add(memory.size(), placement.remote_share(memory));
  return memory;
} catch (const OutOfMemory& error) {
  refuse(error);
}

void Mutator::refuse(const OutOfMemory& error) {
  state_.world.events().report(OutOfMemoryRecord{error.what()});
  state_.world.parts().shortage_hook->before_throwing(*this);
  throw error;
}

Ref Mutator::register_finalizable(Ref object) {
  return state_.world.parts().finalization_hooks->add(*this, object);
}

Ref Mutator::make_of_type(TypeId type, std::size_t length) {
  checks::may_collect(state_);
  const Layout& layout = layout_of(type);
  if (layout.is_array()) return new_array_slowly(type, length);
  const Ref object = ref_to(new_small_object(type, layout.fixed_size));
  return describe(type)->finalizer ? register_finalizable(object) : object;
}

void Mutator::refill(std::size_t size) {
  Tlab& tlab = state_.tlab;
  state_.world.retire_tlab(state_);
  const Range memory = allocate({size, tlab.next_size});
  tlab = {memory.begin, memory.begin, memory.end, std::min(tlab.next_size * 2, kLargestTlab)};
  restore_limit();
}

}  // namespace tessera::internals
