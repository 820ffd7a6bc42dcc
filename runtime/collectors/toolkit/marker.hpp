#pragma once

// Marks the objects of a chosen set of regions, in a pause or beside the mutators. An object is
// marked when it is first seen and queued once, so the queue is bounded by the live objects.

#include <functional>

#include <tessera/barriers/log_buffer.hpp>
#include <tessera/runtime/collectors/toolkit/toolkit.hpp>

namespace tessera {

/// What a collection of the whole heap found.
struct Survivors {
  std::size_t live_bytes = 0;
  std::uint64_t oldest_soft_kept = SoftPolicy::kKeepNone;
};

class Marker final : public Liveness {
 public:
  using Stop = std::function<bool()>;

  /// Threads that mark at the same time use different lanes.
  Marker(Toolkit& toolkit, std::size_t lanes);
  explicit Marker(Toolkit& toolkit) : Marker{toolkit, toolkit.options.gc_workers} {}

  /// Starts to trace the regions now in use, whose marks must be clear. Whatever is put in other
  /// regions later counts as marked.
  void begin(const Team& team, const RootSet& roots, std::uint64_t soft_cutoff);

  /// Marks until no work is to be had. False if `stop` ended it first. A thread that leaves when it
  /// is idle does only the strong part of the trace.
  bool work(std::size_t lane, const Stop& stop, WorkPool::WhenIdle when_idle);

  /// True if marking is complete.
  bool work_in_pause(const Team& team, const Stop& stop = kNeverStop);

  /// After marking, each of these is called until it is false, and in this order. The first settles
  /// and delivers some references. The second makes some of the objects that only finalizers reach
  /// count as marked, after which `reach` cannot tell them apart.
  bool settle_some();
  bool adopt_some_revived();
  bool has_revived() const { return revived_.length() != 0; }
  Discovery& discovery() { return discovery_; }

  /// All of the above, in a pause, and with all of the heap's regions.
  void mark_whole_heap(const Team& team, std::uint64_t soft_cutoff);

  /// Clears the marks, and drops any work that is still queued. The counts below stay.
  void clear(const Team& team);
  Survivors survivors() const;

  bool covers(Address object) const override { return scope_.of(object) != Scope::outside; }
  Reach reach(Address object) const override;

  /// A humongous object that is being freed leaves the trace.
  void forget(RegionIndex region);

  bool covers_region(RegionIndex region) const { return scope_[region] != Scope::outside; }
  bool may_read(RegionIndex region) const { return scope_[region] == Scope::traced; }
  std::size_t live_bytes(RegionIndex region) const {
    return counts_[region].live_bytes.load(std::memory_order_relaxed);
  }

  /// The references into a region beyond the first to each object.
  std::size_t repeats(RegionIndex region) const {
    return counts_[region].repeats.load(std::memory_order_relaxed);
  }

  /// The progress so far, leaving out humongous data, which takes no time.
  std::size_t traced_bytes() const { return traced_bytes_.load(std::memory_order_relaxed); }

 private:
  class Worker;

  struct Counts {
    std::atomic<std::size_t> live_bytes = 0;
    std::atomic<std::size_t> repeats = 0;
  };

  enum class Scope : std::uint8_t {
    outside,
    traced,
    opaque,  // humongous data: marked but never queued, so that a young pause may free it
  };

  Toolkit& toolkit_;
  BufferQueue& overwritten_;
  WorkPool work_;
  Discovery discovery_;
  BufferQueue revived_;
  PerRegion<Scope> scope_;  // changes only in pauses
  PerRegion<Counts> counts_;
  std::atomic<std::size_t> traced_bytes_ = 0;
};

}  // namespace tessera
