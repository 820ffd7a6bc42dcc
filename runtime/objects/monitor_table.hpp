#pragma once

#include <condition_variable>
#include <list>
#include <unordered_map>

#include <tessera/runtime/objects/monitor.hpp>
#include <tessera/runtime/world/world.hpp>

namespace tessera::internals {

/// The monitors that are in use, by the identity hash of their objects.
///
/// A shard's mutex is never held across a safepoint, and never wanted by a pause, so a running
/// thread may take it.
class MonitorTable {
 public:
  /// Returns the object's identity hash, by which the others know it.
  std::uint64_t enter(Mutator& m, Ptr<Object> object);
  void exit(std::uint64_t identity);
  bool wait(Mutator& m, std::uint64_t identity, Duration timeout);
  void notify(std::uint64_t identity, bool all);

 private:
  /// Each has a condition of its own, so that a notification wakes only the one that it is for.
  struct Sleeper {
    std::condition_variable woken;
    bool was_notified = false;
  };

  struct Monitor {
    Global<Object> object;
    std::uint64_t owner = 0;
    MutatorState* holder = nullptr;  // the owner's Mutator that entered first
    std::size_t depth = 0;
    std::size_t users = 0;  // the owner, and those that wait to enter or to be notified
    std::list<Sleeper*> sleepers;
    std::condition_variable freed;
  };

  struct alignas(kCacheLine) Shard {
    std::mutex mutex;
    std::unordered_map<std::uint64_t, Monitor> monitors;
  };

  Shard& shard_of(std::uint64_t identity) { return shards_[identity % shards_.size()]; }
  static Monitor& held(Shard& shard, std::uint64_t identity);
  static void acquire(std::unique_lock<std::mutex>& lock, Monitor& monitor, MutatorState& holder,
                      std::size_t depth);
  static void release(Monitor& monitor);
  void release_all(const MutatorState& holder);

  std::array<Shard, 64> shards_;
};

}  // namespace tessera::internals
