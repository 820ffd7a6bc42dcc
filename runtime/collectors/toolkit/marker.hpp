#pragma once

// Marks the objects of the regions that are in use when it begins, in a pause or beside the
// mutators. An object is marked when it is first seen and queued once, so the queue is bounded by
// the live objects.

#include <functional>

#include <tessera/barriers/satb/satb_queue.hpp>
#include <tessera/runtime/collectors/toolkit/toolkit.hpp>

namespace tessera::internals {

/// What a collection of the whole heap found.
struct Survivors {
  std::size_t live_bytes = 0;
  std::uint64_t oldest_soft_kept = SoftPolicy::kKeepNone;
};

/// What a minor cycle traces: some regions, from the roots and from the other old slots that refer
/// to them. It keeps every soft reference and every class.
struct MinorScope {
  std::vector<RegionIndex> regions;
  std::shared_ptr<const LogBuffers> slots;
  double expected_live = 0;
};

class Marker final : public Liveness, detail::NonCopyable {
 public:
  /// Threads that mark at the same time do so as different workers.
  Marker(Toolkit& toolkit, std::size_t workers);
  explicit Marker(Toolkit& toolkit) : Marker{toolkit, toolkit.options.gc_workers} {}
  ~Marker() override;

  /// Marks all that is alive, and processes the references. The marks must be clear.
  void mark_whole_heap(const Team& team, std::uint64_t soft_cutoff);

  /// Adds to the marks that there are: what the roots and these slots lead to, without looking into
  /// any object that is marked already. It keeps every soft reference and every class.
  void mark_more(const Team& team, const LogBuffers& slots);

  /// The calls below run a trace in steps. This one starts to trace the regions now in use, whose
  /// marks must be clear. Whatever is put in other regions later counts as marked.
  /// Roots that are left out are read in the course of the trace.
  void begin(const Team& team, std::uint64_t soft_cutoff, RootScope roots = RootScope::all);
  void begin_minor(const Team& team, const MinorScope& scope);

  /// For a trace beside the mutators: attaches its SATB queue to the write barrier, or takes it
  /// off. While it is on, every slot of the traced regions must be unlogged or have been logged
  /// since.
  void set_concurrent(const Pause& pause, bool is_on);
  const SatbQueue& satb() const { return satb_; }

  /// Marks until no work is to be had. False if `stop` ended it first. A thread that leaves when it
  /// is idle does only the strong part of the trace.
  bool work(std::size_t worker, const WorkPool::Stop& stop, WorkPool::WhenIdle when_idle);

  /// True if marking is complete.
  bool work_in_pause(const Team& team, const WorkPool::Stop& stop = kNeverStop);

  /// After marking, each of these is called until it is false, and in this order. The first
  /// processes and delivers some references. The second makes some of the objects that only
  /// finalizers reach count as marked, after which `reach` cannot tell them apart.
  bool process_some();
  bool adopt_some_revived();
  bool has_revived() const { return revived_.length() != 0; }

  /// Both of those to their end, in parallel.
  void process_references(const Team& team);

  Discovery& discovery() { return discovery_; }

  /// Clears the marks, and drops any work that is still queued. The counts below stay.
  void clear(const Team& team);
  Survivors survivors() const;

  bool covers(Address object) const override { return scope_.of(object) != Scope::outside; }
  Reach reach(Address object) const override;

  /// A humongous object that is being freed leaves the trace.
  void forget(const Pause& pause, RegionIndex region);

  /// So does a region with no marks, once the trace is over. No thread may be asking about it.
  void forget_empty(RegionIndex region) { scope_[region] = Scope::outside; }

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
    outside,  // not in the snapshot, so all in it counts as marked; G1 has TAMS for this
    traced,
    opaque,  // humongous data: marked but never queued, so that a young pause may free it
  };

  void reset_counts();
  void cover_whole_heap();
  void mark_roots(const Team& team, TraceRules rules, RootScope scope,
                  const LogBuffers& slots = {});

  /// Adds some of the references that the first pause left to the trace. False if there were none.
  bool take_unread(std::vector<Ref>& found);
  bool has_unread() const;

  SatbQueue satb_;
  Toolkit& toolkit_;
  bool is_partial_ = false;
  bool reads_settled_roots_ = false;
  std::shared_ptr<const LogBuffers> remembered_;    // of a minor cycle
  std::atomic<std::ptrdiff_t> unread_buffers_ = 0;  // of those; below zero is none too
  WorkPool work_;
  Discovery discovery_;
  BufferQueue revived_;
  PerRegion<Scope> scope_;  // changes only in pauses, while the trace goes on
  PerRegion<Counts> counts_;
  std::atomic<std::size_t> traced_bytes_ = 0;
};

}  // namespace tessera::internals
