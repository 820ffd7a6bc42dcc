#include <fmt/format.h>

#include <tessera/runtime/finalizers/external_memory.hpp>
#include <tessera/runtime/finalizers/finalizers.hpp>
#include <tessera/runtime/world/world.hpp>

namespace tessera::internals {

// The counts only steer collections, so nothing is ordered by them.

ExternalMemory::ExternalMemory(World& world) : world_{world} {}

// A trace takes time for all that is in the heap, so a large heap gets a large allowance.
std::size_t ExternalMemory::allowance() const {
  constexpr std::size_t kLeastAllowance = 32_MiB;
  const RegionTable& regions = world_.regions();
  const std::size_t old = regions.count(RegionKind::old) + regions.count(RegionKind::humongous);
  return std::max({kLeastAllowance, baseline_.load(std::memory_order_relaxed) / 2,
                   old * world_.options().region_size / 4});
}

std::size_t ExternalMemory::excess() const {
  return less_by(bytes(), baseline_.load(std::memory_order_relaxed)) / allowance();
}

void ExternalMemory::add(Mutator& m, std::size_t bytes) {
  const std::size_t before = bytes_.fetch_add(bytes, std::memory_order_relaxed);
  if (before < kConsiderable && before + bytes >= kConsiderable) {
    try {
      m.state().at_normal_priority(notify_);  // it may start a thread, which inherits the priority
    } catch (...) {
      bytes_.fetch_sub(bytes, std::memory_order_relaxed);
      throw;
    }
  }
  m.poll();
  // Most owners die young, so marking starts only if a young pause and its finalizers did little.
  const std::size_t times_over = excess();
  if (times_over >= 2) return catch_up(m);
  if (times_over == 1 && advance(Stage::nothing, Stage::young_pause)) {
    freed_.store(0, std::memory_order_relaxed);
    m.collect(Collection::young);
    advance(Stage::young_pause, Stage::young_pause_done);
  } else if (stage_.load() == Stage::young_pause_done && wait_for_finalizers(m, {}) &&
             advance(Stage::young_pause_done, Stage::marking)) {
    m.collect(Collection::start_marking);
  }
}

// Either the memory is in use, or the program is outrunning the collector and the finalizers. Only
// waiting for both can tell which.
void ExternalMemory::catch_up(Mutator& m) {
  const auto start = Clock::now();
  const Duration patience = world_.options().finalizer_timeout;
  wait_for_finalizers(m, patience);
  const auto collect = [&](Collection collection) {
    m.collect(collection);
    wait_for_finalizers(m, patience);
  };
  if (excess() >= 2) {
    if (stage_.load() == Stage::nothing) collect(Collection::young);
    if (excess() >= 1) {
      collect(Collection::concurrent);
      baseline_.store(bytes(), std::memory_order_relaxed);
    }
  }
  stage_.store(Stage::nothing);
  m.state().report_stall(StallKind::waiting_for_memory, start);
}

void ExternalMemory::remove(std::size_t bytes) {
  std::size_t before = this->bytes();
  do {
    if (bytes > before) {
      throw std::invalid_argument{fmt::format(
          "{} bytes of external memory were removed, and only {} had been added", bytes, before)};
    }
  } while (!bytes_.compare_exchange_weak(before, before - bytes, std::memory_order_relaxed));
  if (before - bytes < baseline_.load(std::memory_order_relaxed))
    baseline_.store(before - bytes, std::memory_order_relaxed);
  const std::size_t freed = freed_.fetch_add(bytes, std::memory_order_relaxed) + bytes;
  if (stage_.load() == Stage::marking ? excess() == 0 : freed >= allowance() / 2)
    stage_.store(Stage::nothing);
}

void add_external_memory(Mutator& m, std::size_t bytes) {
  m.state().world.parts().external->add(m, bytes);
}

void remove_external_memory(World& heap, std::size_t bytes) {
  heap.parts().external->remove(bytes);
}

}  // namespace tessera::internals
