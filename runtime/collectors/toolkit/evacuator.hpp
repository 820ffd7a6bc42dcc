#pragma once

// One worker of an Evacuation. It claims an object by
// swapping a forwarding reference into its header, and only then copies it: the others need just
// the new address. An object that is humongous, or for which there is no room, is claimed with the
// "kept" flag and scanned where it stands, and its region is not freed.

#include <tessera/barriers/rank.hpp>
#include <tessera/regions/race_points.hpp>
#include <tessera/runtime/collectors/toolkit/copy_buffer.hpp>
#include <tessera/runtime/collectors/toolkit/evacuation_totals.hpp>
#include <tessera/runtime/collectors/toolkit/sieve.hpp>
#include <tessera/runtime/collectors/toolkit/toolkit.hpp>

namespace tessera {

/// Hears of each reference, once it is up to date, whose target's rank is tracked.
template <class T>
concept EdgeObserver = requires(T& observer, std::size_t worker, Address address, Rank rank) {
  observer.on_edge(worker, address, address, rank);
  observer.on_root(address, rank);
};

struct NoObserver {
  void on_edge(std::size_t /*worker*/, Address /*slot*/, Address /*target*/, Rank /*rank*/) {}
  void on_root(Address /*target*/, Rank /*rank*/) {}
};

struct Destinations {
  Space& survivors;
  Space& old;
  SpaceLimits survivor_limits{};
  unsigned tenuring_age = 0;    // an object that has survived this many pauses goes to `old`
  Space* old_leaves = nullptr;  // if there is one, it takes the objects with no references instead
};

enum class EvacuationStage : std::uint8_t { strong, ephemerons, reviving };

/// What the workers of an evacuation share. It tells reference processing what they have reached.
template <EdgeObserver Observer>
struct EvacuationScene {
  Toolkit& toolkit;
  const PerRegion<Rank>& ranks;
  Destinations destinations;
  Observer& observer;

  Reach reach(Address object) const {
    if (!is_collected(ranks.of(object))) return Reach::strong;
    // Sequentially consistent, like the claim: see WaitingEphemerons.
    if (!std::atomic_ref{header_at(object)}.load().is_settled()) return Reach::none;
    return has_revived && toolkit.revived.is_marked(object) ? Reach::through_finalizer
                                                            : Reach::strong;
  }

  static Address home_of(Address object, Header settled) {
    return settled.is_forwarded() ? settled.forwardee() : object;
  }

  /// Points a slot to where its collected target now is.
  [[gnu::always_inline]] void redirect(std::size_t worker, RegionView<const Rank> view,
                                       Address slot, Address target) const {
    store_ref(slot_at(slot), ref_to(target));
    // Of all the places for a copy, only a young one is tracked, and only from an old slot.
    if (view.of(target) == Rank::young && view.of(slot) != Rank::young) [[unlikely]] {
      report_edge(worker, slot, target, Rank::young);
    }
  }

  [[gnu::noinline]] void report_edge(std::size_t worker, Address slot, Address target,
                                     Rank rank) const {
    observer.on_edge(worker, slot, target, rank);
  }

  bool has_revived = false;
};

/// A task is a slot with the reference that it held, or an array with an odd chunk code. The order
/// is depth first, which keeps relatives together, except that a target far from the last one waits
/// behind other tasks while its memory arrives.
template <EdgeObserver Observer>
class Evacuator {
 public:
  static constexpr unsigned kLookAhead = 15;

  Evacuator(const EvacuationScene<Observer>& shared, EvacuationStage stage, unsigned index,
            bool is_alone)
      : ranks_{shared.ranks.view()},
        lane_{shared.toolkit.pause_work.lane(index)},
        survivors_{shared.destinations.survivors, shared.destinations.survivor_limits, 1},
        old_{shared.destinations.old, {}, 0},
        old_leaves_{shared.destinations.old_leaves != nullptr ? *shared.destinations.old_leaves
                                                              : shared.destinations.old,
                    {},
                    0},
        promoting_{&old_, shared.destinations.old_leaves != nullptr ? &old_leaves_ : &old_},
        is_alone_{is_alone},
        has_faults_{shared.toolkit.controls.has_copy_faults()},
        is_reviving_{stage == EvacuationStage::reviving},
        is_careful_{has_faults_ || is_reviving_},
        watches_keys_{stage == EvacuationStage::ephemerons},
        index_{index},
        shared_{shared} {
    buffer_for_.fill(promoting_);
    for (unsigned age = 0; age < shared.destinations.tenuring_age; ++age) {
      buffer_for_[cohort_of(Rank::collected_early, age)].fill(&survivors_);
      buffer_for_[cohort_of(Rank::collected_young, age)].fill(&survivors_);
    }
  }

  void visit_root(Ref& root) {
    Address target = target_of(root);
    if (is_collected(ranks_.of(target))) {
      target = evacuate(target);
      root = ref_to(target);
    }
    shared_.observer.on_root(target, ranks_.of(target));
  }

  /// A remembered slot may be listed twice, so another visit may have updated it already.
  void visit_remembered(Address slot) {
    const Ref ref = load_ref(slot_at(slot));
    if (is_object(ref) && ranks_.of(target_of(ref)) != Rank::young) visit(slot, ref);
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
    if (load_ref(slot_at(slot)) == Ref{task.detail}) [[likely]]
      shared_.redirect(index_, ranks_, slot, target);
  }

  void pin(Address object) {
    const Header header = load_header(object);
    if (!header.is_settled()) keep(object, header);
    totals_.failed_bytes = 0;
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

  using ByLeaf = std::array<CopyBuffer*, 2>;

  static constexpr Word kNear = pack(256);

  [[gnu::always_inline]] void visit(Address slot, Ref ref) {
    if (!is_object(ref)) return;
    const Rank rank = ranks_.of(target_of(ref));
    if (is_collected(rank)) {
      lane_.push({pack(slot), static_cast<Word>(ref)});
    } else if (rank != Rank::untracked) {
      shared_.report_edge(index_, slot, target_of(ref), rank);
    }
  }

  [[gnu::always_inline]] void scan(Address object, Address original, Header header,
                                   const Layout& layout) {
    if (watches_keys_) [[unlikely]]
      on_reached(original);
    if (layout.shape == Shape::reference_array) return scan_array(object, 0);
    if (layout.role >= Role::soft) [[unlikely]]
      return scan_reference(object, header);
    // Reading the original does not have to wait for the stores of the copy.
    for_each_field(original, header, layout,
                   [&](Address slot) { visit(slot - original + object, slot_at(slot)); });
  }

  [[gnu::noinline]] void on_reached(Address original) { finder_.on_reached(original, *this); }

  [[gnu::noinline]] void scan_reference(Address reference, Header header) {
    finder_.scan(reference, header, is_reviving_ ? Reach::through_finalizer : Reach::strong, *this,
                 [&](Address target) { return is_collected(ranks_.of(target)); });
  }

  [[gnu::noinline]] void scan_array(Address array, Word chunk) {
    const Range slots = take_chunk(array_slots(array), chunk,
                                   [&](Word other) { lane_.push({pack(array), 2 * other + 1}); });
    sieve_slots(
        slots, [ranks = ranks_](Address target) { return ranks.of(target) != Rank::untracked; },
        [&](Address slot) { visit(slot, slot_at(slot)); });
  }

  [[gnu::always_inline]] Address evacuate(Address object) {
    Header header = load_header(object);
    if (header.is_settled()) return shared_.home_of(object, header);

    const Layout& layout = header.layout();
    const std::size_t size = size_of(object, layout);
    const unsigned cohort = cohort_of(ranks_.of(object), header.age());
    CopyBuffer* buffer = buffer_for_[cohort][layout.is_leaf];
    if (!buffer->fits(size) || is_careful_) [[unlikely]] {
      buffer = find_room(object, buffer, size, layout.is_leaf);
      if (buffer == nullptr) return keep(object, header);
    }
    const Address copy = buffer->next();
    if (!claim(object, header, Header::forwarding_to(copy))) [[unlikely]] {
      return shared_.home_of(object, header);
    }
    buffer->advance(size);
    totals_.survived[cohort] += size;
    header_at(copy) = header.older_by(buffer->age_step());
    copy_payload(copy, object, size);
    scan(copy, object, header, layout);
    return copy;
  }

  /// Null if the object must stay where it is.
  [[gnu::noinline]] CopyBuffer* find_room(Address object, const CopyBuffer* wanted,
                                          std::size_t size, bool is_leaf) {
    race_point("find room for a copy");
    Toolkit& toolkit = shared_.toolkit;
    if (is_reviving_ && toolkit.revived.mark(object)) revived_.push_back(object);
    if (toolkit.geometry.is_humongous(size)) return nullptr;
    if (has_faults_ && toolkit.controls.next_copy_fails()) return nullptr;
    if (wanted == &survivors_) {
      if (survivors_.make_room(size)) return &survivors_;
      close_survivors();
    }
    if (promoting_[is_leaf]->make_room(size)) return promoting_[is_leaf];
    return old_.make_room(size) ? &old_ : nullptr;
  }

  /// From here on this worker promotes everything.
  void close_survivors() {
    for (unsigned cohort = 0; cohort < kCohorts; ++cohort) {
      if (std::exchange(buffer_for_[cohort], promoting_).front() != &survivors_) continue;
      totals_.aged[cohort] = totals_.survived[cohort];
    }
  }

  [[gnu::noinline]] Address keep(Address object, Header header) {
    if (!claim(object, header, header.kept())) return shared_.home_of(object, header);
    Toolkit& toolkit = shared_.toolkit;
    const std::size_t size = size_of(object, header.layout());
    totals_.kept_bytes += size;
    if (!toolkit.geometry.is_humongous(size)) totals_.failed_bytes += size;
    toolkit.marks.mark(object);
    const RegionIndex region = toolkit.geometry.index_of(object);
    if (kept_.empty() || kept_.back() != region) kept_.push_back(region);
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

  RegionView<const Rank> ranks_;
  WorkPool::Lane& lane_;
  CopyBuffer survivors_;
  CopyBuffer old_;
  CopyBuffer old_leaves_;
  ByLeaf promoting_;
  std::array<ByLeaf, kCohorts> buffer_for_;
  Word last_target_ = 0;
  bool is_alone_;
  bool has_faults_;
  bool is_reviving_;
  bool is_careful_;  // every object takes the slow path
  bool watches_keys_;
  unsigned index_;
  const EvacuationScene<Observer>& shared_;
  Discovery::Finder finder_{shared_.toolkit.pause_discovery};
  EvacuationTotals totals_;
  std::vector<RegionIndex> kept_;
  std::vector<Address> revived_;
};

}  // namespace tessera
