#pragma once

// Marks the objects of a chosen set of regions, in a pause or beside the mutators. An object is
// marked when it is first seen and queued once, so the queue is bounded by the live objects.

#include <functional>

#include <tessera/barriers/log_buffer.hpp>
#include <tessera/runtime/collectors/toolkit/toolkit.hpp>

namespace tessera {

class Marker {
 public:
  using Stop = std::function<bool()>;

  /// Threads that mark at the same time use different lanes. `overwritten` feeds it references
  /// from the write barrier.
  Marker(Toolkit& toolkit, std::size_t lanes, BufferQueue& overwritten);

  /// Starts to trace the regions now in use, whose marks must be clear. Whatever is put in other
  /// regions later counts as marked.
  void begin(const Team& team, const RootSet& roots);

  /// Marks until no work is to be had. False if `stop` ended it first.
  bool work(std::size_t lane, const Stop& stop, WorkPool::WhenIdle when_idle);

  /// True if marking is complete.
  bool work_in_pause(const Team& team, const Stop& stop = kNeverStop);

  /// Drops the queued work. The marks stay.
  void abandon();

  /// A humongous object that is being freed leaves the trace.
  void forget(RegionIndex region);

  bool covers(RegionIndex region) const { return scope_[region] != Scope::outside; }
  bool may_read(RegionIndex region) const { return scope_[region] == Scope::traced; }
  std::size_t live_bytes(RegionIndex region) const {
    return live_bytes_[region].load(std::memory_order_relaxed);
  }

  /// The progress so far, leaving out humongous data, which takes no time.
  std::size_t traced_bytes() const { return traced_bytes_.load(std::memory_order_relaxed); }

 private:
  class Worker;

  enum class Scope : std::uint8_t {
    outside,
    traced,
    opaque,  // humongous data: marked but never queued, so that a young pause may free it
  };

  Toolkit& toolkit_;
  BufferQueue& overwritten_;
  WorkPool work_;
  PerRegion<Scope> scope_;  // changes only in pauses
  PerRegion<std::atomic<std::size_t>> live_bytes_;
  std::atomic<std::size_t> traced_bytes_ = 0;
};

}  // namespace tessera
