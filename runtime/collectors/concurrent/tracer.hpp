#pragma once

#include <tessera/runtime/collectors/concurrent/copier.hpp>

namespace tessera::internals::concurrent {

/// One worker of an evacuation beside the program. Threads take turns at being it.
///
/// A task is a slot with the reference that it held, a chunk of an array, or a stretch of objects
/// that were promoted in place. The two low bits of its detail tell them apart.
class Tracer : detail::NonCopyable {
 public:
  static constexpr unsigned kLookAhead = 15;

  /// `writer` is its own among those of the remembered sets.
  Tracer(TraceState& shared, std::size_t index, std::size_t writer);

  /// Works until no work is to be had. False if `stop` ended it first.
  bool run(const WorkPool::Stop& stop, WorkPool::WhenIdle when_idle);

  /// Hands in the references that it has discovered.
  void flush() { finder_.flush(); }

  /// After the trace: brings the slot of a target that stays up to date.
  void keep(Address slot);

  /// For the WorkPool.
  bool prefetch(Task task) const;
  void process(Task task);
  bool has_run_long() {
    return copier_.take_has_refilled() ||
           (scanned_bytes_ > 8_KiB && std::exchange(scanned_bytes_, 0) != 0);
  }

  /// For reference processing.
  Reach reach(Address object) const { return shared_.from.reach(object); }
  void visit_slot(Address slot) { visit(slot, load_ref(slot_at(slot))); }

 private:
  bool is_in_collection_set(Address address) const {
    return origins_.of(address) != Origin::outside;
  }

  bool take_seed();
  bool take_grey();
  bool take_slots(BufferQueue& queue, bool is_log);
  bool take_globals();
  bool take_promoted();
  bool take_references();

  void visit(Address slot, Ref ref);
  void update(Address slot, Ref ref);
  Address evacuate(Address object);
  void scan(Address object, Address original, Address contents, Header header);
  void on_reached(Address original);
  void scan_reference(Address reference, Header header);
  void scan_array(Address array, Word chunk);
  void walk(Range objects);
  void remember(Address slot, Address target);
  void log(Address slot);

  RegionView<const Origin> origins_;
  RegionView<const Rank> ranks_;
  WorkPool::Deque& deque_;
  Word last_target_ = 0;
  std::size_t scanned_bytes_ = 0;  // of arrays and stretches, since the last test
  TraceState& shared_;
  Copier copier_;
  RememberedSets& remembered_;
  std::size_t writer_;
  LogBits::Table active_;
  LogBits::Table standby_;
  Discovery::Finder finder_{shared_.discovery};
};

}  // namespace tessera::internals::concurrent
