#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>

namespace tessera::internals {

class Mutator;
class World;

/// Counts the memory that a host holds outside the heap on behalf of managed objects. Small objects
/// that own large buffers would otherwise fill the machine long before they filled the heap.
class ExternalMemory {
 public:
  explicit ExternalMemory(World& world);

  std::size_t bytes() const { return bytes_.load(std::memory_order_relaxed); }

  /// Whether there is enough to be worth a trace now and then. `notify` hears when that begins.
  bool is_considerable() const { return bytes() >= kConsiderable; }
  void when_considerable(std::function<void()> notify) { notify_ = std::move(notify); }

  void add(Mutator& m, std::size_t bytes);
  void remove(std::size_t bytes);

 private:
  static constexpr std::size_t kConsiderable = std::size_t{1} << 20;

  /// What has been asked of the collector about the present growth.
  enum class Stage : std::uint8_t { nothing, young_pause, young_pause_done, marking };

  /// How far the count may grow before the collector acts, and how many times over it has.
  std::size_t allowance() const;
  std::size_t excess() const;
  bool advance(Stage from, Stage to) { return stage_.compare_exchange_strong(from, to); }
  void catch_up(Mutator& m);

  World& world_;
  std::function<void()> notify_;
  std::atomic<std::size_t> bytes_ = 0;
  std::atomic<std::size_t> baseline_ = 0;  // the least since finalizers last caught up
  std::atomic<std::size_t> freed_ = 0;     // since the last young pause that was asked for
  std::atomic<Stage> stage_ = Stage::nothing;
};

/// Both adjust a count that brings collections forward. The first may collect, and may wait for
/// finalizers. The second is for any thread, and throws std::invalid_argument if the count is less.
void add_external_memory(Mutator& m, std::size_t bytes);
void remove_external_memory(World& heap, std::size_t bytes);

}  // namespace tessera::internals
