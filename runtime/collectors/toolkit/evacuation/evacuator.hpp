#pragma once

// One worker of an Evacuation. It claims an object by swapping a forwarding reference into its
// header, and only then copies it: the others need just the new address. An object that is pinned
// or humongous, or for which there is no room (an evacuation failure), is self-forwarded and
// scanned where it stands, and its region is retained.

#include <tessera/regions/race_points.hpp>
#include <tessera/runtime/collectors/toolkit/evacuation/evacuation_state.hpp>
#include <tessera/runtime/collectors/toolkit/evacuation/sieve.hpp>

namespace tessera::internals {

/// A task is a slot with the reference that it held, or an array with an odd chunk code. The order
/// is depth first, which keeps relatives together, except that a target far from the last one waits
/// behind other tasks while its memory arrives.
template <EdgeObserver Observer>
class Evacuator {
 public:
  static constexpr unsigned kLookAhead = 15;

  Evacuator(const EvacuationState& shared, Observer& observer, EvacuationStage stage,
            unsigned index, bool is_alone)
      : origins_{shared.collection_set.origins()},
        filter_{observer.filter()},
        deque_{shared.work.deque(index)},
        plabs_{shared.destinations, shared.placement, totals_},
        is_alone_{is_alone},
        has_faults_{shared.controls.has_copy_faults()},
        must_overrun_{shared.deadline != nullptr && shared.controls.has_overrun_coming()},
        is_reviving_{stage == EvacuationStage::reviving},
        is_careful_{has_faults_ || must_overrun_ || is_reviving_},
        watches_keys_{stage == EvacuationStage::ephemerons},
        index_{index},
        shared_{shared},
        undo_log_{shared.deadline != nullptr ? &shared.undo_logs[index] : nullptr},
        observer_{observer} {}

  void visit_root(Ref& root) {
    Address target = target_of(root);
    if (is_in_collection_set(target)) {
      log_for_undo(root, root);
      target = evacuate(target);
      root = ref_to(target);
    }
    observer_.on_root(target);
  }

  /// For a slot of an object, with the reference that it holds.
  [[gnu::always_inline]] void visit(Address slot, Ref ref) {
    if (!is_object(ref)) return;
    if (is_in_collection_set(target_of(ref))) {
      deque_.push({pack(slot), static_cast<Word>(ref)});
    } else if (filter_.tracks(target_of(ref))) {
      report_edge(slot, target_of(ref));
    }
  }

  /// The same, for an object that is no copy. An evacuation that has a deadline needs this.
  [[gnu::always_inline]] void visit_outside(Address slot, Ref ref) {
    if (is_object(ref) && is_in_collection_set(target_of(ref))) log_for_undo(slot_at(slot), ref);
    visit(slot, ref);
  }

  [[gnu::always_inline]] bool prefetch(Task task) const {
    if (static_cast<Word>(task.detail - last_target_ + kNear) < 2 * kNear) return false;
    const std::byte* const header = pointer_to(unpack(task.detail) - kHeaderSize);
    __builtin_prefetch(header, 1);
    __builtin_prefetch(header + kCacheLine);
    return true;
  }

  [[gnu::always_inline]] void process(Task task) {
    if ((task.detail & 1) != 0) [[unlikely]] {
      return scan_array(unpack(task.subject), task.detail / 2);
    }
    const Address slot = unpack(task.subject);
    last_target_ = task.detail;
    const Address target = evacuate(unpack(task.detail));
    if (load_ref(slot_at(slot)) != Ref{task.detail}) [[unlikely]]
      return;
    store_ref(slot_at(slot), ref_to(target));
    if (filter_.tracks_copy(slot, target)) [[unlikely]]
      report_edge(slot, target);
  }

  void leave_pinned(Address object) {
    const Header header = load_header(object);
    if (!header.is_forwarded()) self_forward(object, header);
    totals_.failed_bytes = 0;  // A pin is not a failed copy.
  }

  /// For reference processing.
  Reach reach(Address object) const { return shared_.reach(object); }
  void visit_slot(Address slot) { visit(slot, slot_at(slot)); }
  bool examine_ephemerons() { return finder_.examine_ephemerons(*this); }
  bool revive_finalizable() {
    return finder_.revive_finalizable([&](Address object) { evacuate(object); });
  }

 private:
  template <EdgeObserver>
  friend class Evacuation;

  static constexpr Word kNear = pack(256);

  bool is_in_collection_set(Address object) const { return origins_.of(object) != Origin::outside; }

  void log_for_undo(Ref& slot, Ref before) {
    if (undo_log_ != nullptr) undo_log_->add({&slot, before});
  }

  [[gnu::noinline]] void report_edge(Address slot, Address target) {
    observer_.on_edge(index_, slot, target);
  }

  [[gnu::always_inline]] void scan(Address object, Address original, Header header,
                                   const Layout& layout) {
    if (watches_keys_) [[unlikely]]
      on_reached(original);
    if (layout.is_array_with_slots()) return scan_array(object, 0);
    if (layout.role >= Role::soft) [[unlikely]]
      return scan_reference(object, header);
    // Reading the original does not have to wait for the stores of the copy.
    for_each_field(original, header, layout,
                   [&](Address slot) { visit(slot - original + object, slot_at(slot)); });
  }

  [[gnu::noinline]] void on_reached(Address original) { finder_.on_reached(original, *this); }

  [[gnu::noinline]] void scan_reference(Address reference, Header header) {
    finder_.scan(reference, header, is_reviving_ ? Reach::through_finalizer : Reach::strong, *this,
                 [&](Address target) { return is_in_collection_set(target); });
  }

  [[gnu::noinline]] void scan_array(Address array, Word chunk) {
    const Header header = load_header(array);
    const Range slots = take_chunk(array_elements(array, header.layout()), chunk,
                                   [&](Word other) { deque_.push({pack(array), 2 * other + 1}); });
    const auto matters = [origins = origins_, filter = filter_](Address target) {
      return (unsigned{origins.of(target) != Origin::outside} | unsigned{filter.tracks(target)}) !=
             0;
    };
    sieve_slots(array, header, slots, matters, [&](Address slot) { visit(slot, slot_at(slot)); });
  }

  [[gnu::always_inline]] Address evacuate(Address object) {
    Header header = load_header(object);
    if (header.is_forwarded()) return header.forwardee(object);

    const Layout& layout = header.layout();
    const std::size_t size = size_of(object, layout);
    const unsigned cohort = cohort_of(origins_.of(object), header.age());
    Plab* plab = plabs_.wanted_for(cohort, layout.is_leaf);
    if (!plab->fits(size) || is_careful_) [[unlikely]] {
      plab = find_room(object, plab, size, layout.is_leaf);
      if (plab == nullptr) return self_forward(object, header);
    }
    const Address copy = plab->next();
    if (!claim(object, header, Header::forwarding_to(copy))) [[unlikely]] {
      return header.forwardee(object);
    }
    plab->advance(size);
    totals_.survived[cohort] += size;
    header_at(copy) = header.older_by(plab->age_step());
    copy_payload(copy, object, size);
    scan(copy, object, header, layout);
    return copy;
  }

  /// Null if the object must stay where it is.
  [[gnu::noinline]] Plab* find_room(Address object, const Plab* wanted, std::size_t size,
                                    bool is_leaf) {
    race_point("find room for a copy");
    if (shared_.deadline != nullptr && has_overrun(*shared_.deadline)) return nullptr;
    if (is_reviving_ && shared_.revived.mark(object)) revived_.push_back(object);
    if (shared_.geometry.is_humongous(size)) return nullptr;
    if (has_faults_ && shared_.controls.next_copy_fails()) return nullptr;
    return plabs_.make_room(object, wanted, size, is_leaf, origins_.of(object));
  }

  bool has_overrun(EvacuationDeadline& deadline) {
    if (must_overrun_ && shared_.controls.next_copy_overruns()) deadline.overrun();
    if (deadline.is_open()) {
      const std::size_t copied = totals_.copied();
      deadline.report(copied - std::exchange(reported_bytes_, copied));
    }
    return deadline.has_overrun();
  }

  // Scanning an object where it stands changes the original, which rules out an undo. After an
  // overrun the object is left as it is, since the few tasks that still run will be undone too.
  [[gnu::noinline]] Address self_forward(Address object, Header header) {
    if (shared_.deadline != nullptr && !shared_.deadline->waive()) return object;
    if (!claim(object, header, header.self_forwarded())) return header.forwardee(object);
    const std::size_t size = size_of(object, header.layout());
    totals_.self_forwarded_bytes += size;
    if (!shared_.geometry.is_humongous(size)) totals_.failed_bytes += size;
    shared_.self_forwarded.mark(object);
    const RegionIndex region = shared_.geometry.index_of(object);
    if (retained_.empty() || retained_.back() != region) retained_.push_back(region);
    scan(object, object, header, header.layout());
    return object;
  }

  /// On failure `header` becomes the winner's. Pairs with load_header, and publishes the rank of
  /// the copy's region.
  bool claim(Address object, Header& header, Header claimed) const {
    if (is_alone_) {
      header_at(object) = claimed;
      return true;
    }
    return std::atomic_ref{header_at(object)}.compare_exchange_strong(header, claimed);
  }

  RegionView<const Origin> origins_;
  decltype(std::declval<Observer>().filter()) filter_;
  WorkPool::Deque& deque_;
  EvacuationTotals totals_;
  Plabs plabs_;
  Word last_target_ = 0;
  bool is_alone_;
  bool has_faults_;
  bool must_overrun_;
  bool is_reviving_;
  bool is_careful_;  // every object takes the slow path
  bool watches_keys_;
  unsigned index_;
  const EvacuationState& shared_;
  UndoLog* undo_log_;
  Observer& observer_;
  Discovery::Finder finder_{shared_.discovery};
  std::size_t reported_bytes_ = 0;  // to the deadline
  std::vector<RegionIndex> retained_;
  std::vector<Address> revived_;
};

}  // namespace tessera::internals
