#pragma once

// Parallel copying out of the regions whose rank is collected. A worker claims an object by
// swapping a forwarding reference into its header, and only then copies it: the others need just
// the new address. An object that is humongous, or for which there is no room, is claimed with the
// "kept" flag and scanned where it stands, and its region is not freed.

#include <tessera/barriers/rank.hpp>
#include <tessera/runtime/collectors/toolkit/copy_buffer.hpp>
#include <tessera/runtime/collectors/toolkit/evacuation_totals.hpp>
#include <tessera/runtime/collectors/toolkit/kept_regions.hpp>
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
  unsigned tenuring_age = 0;  // an object that has survived this many pauses goes to `old`
};

template <EdgeObserver Observer>
class Evacuation {
 public:
  class Worker;

  Evacuation(Toolkit& toolkit, const PerRegion<Rank>& ranks, Destinations destinations,
             Observer& observer)
      : toolkit_{toolkit}, ranks_{ranks}, destinations_{destinations}, observer_{observer} {}

  /// Evacuates what the roots reach, and what `seed(worker, i)` visits for each i below `seeds`.
  template <class Seed>
  EvacuationTotals run(const Team& team, const RootSet& roots, std::size_t seeds, Seed&& seed);

  EvacuationTotals run(const Team& team, const RootSet& roots) {
    return run(team, roots, 0, [](Worker&, std::size_t) {});
  }

  /// After `run`, every other collected region holds nothing that is alive.
  bool was_kept(RegionIndex region) const { return kept_.contains(region); }

 private:
  Toolkit& toolkit_;
  const PerRegion<Rank>& ranks_;
  Destinations destinations_;
  Observer& observer_;
  KeptRegions kept_;
};

/// A task is a slot with the reference that it held, or an array with an odd chunk code. A target
/// is prefetched when its task is pushed. The order is depth first, which keeps relatives together.
template <EdgeObserver Observer>
class Evacuation<Observer>::Worker {
 public:
  static constexpr unsigned kLookAhead = 0;

  Worker(Evacuation& shared, unsigned index, bool is_alone)
      : ranks_{shared.ranks_.view()},
        lane_{shared.toolkit_.pause_work.lane(index)},
        survivors_{shared.destinations_.survivors, shared.destinations_.survivor_limits, 1},
        old_{shared.destinations_.old, {}, 0},
        is_alone_{is_alone},
        has_faults_{shared.toolkit_.controls.has_copy_faults()},
        index_{index},
        shared_{shared} {
    buffer_for_.fill(&old_);
    for (unsigned age = 0; age < shared.destinations_.tenuring_age; ++age) {
      buffer_for_[cohort_of(Rank::collected_early, age)] = &survivors_;
      buffer_for_[cohort_of(Rank::collected_young, age)] = &survivors_;
    }
  }

  void visit_root(Ref& root) {
    Address target = target_of(root);
    if (is_collected(ranks_.of(target))) {
      target = evacuate(target);
      root = ref_to(target);
    }
    shared_.observer_.on_root(target, ranks_.of(target));
  }

  /// A remembered slot may be listed twice, so another visit may have updated it already.
  void visit_remembered(Address slot) {
    const Ref ref = load_ref(slot_at(slot));
    if (is_object(ref) && ranks_.of(target_of(ref)) != Rank::young) visit(slot, ref);
  }

  [[gnu::always_inline]] void process(Task task) {
    if ((task.detail & 1) != 0) [[unlikely]] {
      return scan_array(unpack(task.subject), task.detail / 2);
    }
    const Address slot = unpack(task.subject);
    const Address target = evacuate(unpack(task.detail));
    Ref& ref = slot_at(slot);
    if (load_ref(ref) != Ref{task.detail}) [[unlikely]]
      return;
    store_ref(ref, ref_to(target));
    // Of all the places for a copy, only a young one is tracked, and only from an old slot.
    if (ranks_.of(target) == Rank::young && ranks_.of(slot) != Rank::young) [[unlikely]] {
      report_edge(slot, target, Rank::young);
    }
  }

 private:
  friend class Evacuation;

  [[gnu::always_inline]] void visit(Address slot, Ref ref) {
    if (!is_object(ref)) return;
    const Rank rank = ranks_.of(target_of(ref));
    if (is_collected(rank)) {
      __builtin_prefetch(pointer_to(target_of(ref) - kHeaderSize), 1);
      lane_.push({pack(slot), static_cast<Word>(ref)});
    } else if (rank != Rank::untracked) {
      report_edge(slot, target_of(ref), rank);
    }
  }

  [[gnu::noinline]] void report_edge(Address slot, Address target, Rank rank) {
    shared_.observer_.on_edge(index_, slot, target, rank);
  }

  [[gnu::always_inline]] void scan(Address object, Address original, Header header,
                                   const Layout& layout) {
    if (layout.shape == Shape::reference_array) return scan_array(object, 0);
    // Reading the original does not have to wait for the stores of the copy.
    for_each_field(original, header, layout,
                   [&](Address slot) { visit(slot - original + object, slot_at(slot)); });
  }

  [[gnu::noinline]] void scan_array(Address array, Word chunk) {
    const Range slots = take_chunk(array_slots(array), chunk,
                                   [&](Word other) { lane_.push({pack(array), 2 * other + 1}); });
    for_each_slot(slots, [&](Address slot) { visit(slot, slot_at(slot)); });
  }

  [[gnu::always_inline]] Address evacuate(Address object) {
    Header header = load_header(object);
    if (header.is_settled()) return home_of(object, header);

    const Layout layout = header.layout();
    const std::size_t size = size_of(object, layout);
    const unsigned cohort = cohort_of(ranks_.of(object), header.age());
    CopyBuffer* buffer = buffer_for_[cohort];
    if (!buffer->fits(size) || has_faults_) [[unlikely]] {
      buffer = find_room(cohort, size);
      if (buffer == nullptr) return keep(object, header);
    }
    const Address copy = buffer->next();
    if (!claim(object, header, Header::forwarding_to(copy))) [[unlikely]] {
      return home_of(object, header);
    }
    buffer->advance(size);
    totals_.survived[cohort] += size;
    header_at(copy) = header.older_by(buffer->age_step());
    copy_payload(copy, object, size);
    scan(copy, object, header, layout);
    return copy;
  }

  /// Null if the object must stay where it is.
  [[gnu::noinline]] CopyBuffer* find_room(unsigned cohort, std::size_t size) {
    Toolkit& toolkit = shared_.toolkit_;
    if (toolkit.geometry.is_humongous(size)) return nullptr;
    if (has_faults_ && toolkit.controls.next_copy_fails()) return nullptr;
    if (buffer_for_[cohort] == &survivors_) {
      if (survivors_.make_room(size)) return &survivors_;
      close_survivors();
    }
    return old_.make_room(size) ? &old_ : nullptr;
  }

  /// From here on this worker promotes everything.
  void close_survivors() {
    for (unsigned cohort = 0; cohort < kCohorts; ++cohort) {
      if (std::exchange(buffer_for_[cohort], &old_) != &survivors_) continue;
      totals_.aged[cohort] = totals_.survived[cohort];
    }
  }

  [[gnu::noinline]] Address keep(Address object, Header header) {
    if (!claim(object, header, header.kept())) return home_of(object, header);
    Toolkit& toolkit = shared_.toolkit_;
    const std::size_t size = size_of(object, header.layout());
    totals_.kept_bytes += size;
    if (!toolkit.geometry.is_humongous(size)) totals_.failed_bytes += size;
    toolkit.marks.mark(object);
    const RegionIndex region = toolkit.geometry.index_of(object);
    if (kept_.empty() || kept_.back() != region) kept_.push_back(region);
    scan(object, object, header, header.layout());
    return object;
  }

  static Address home_of(Address object, Header settled) {
    return settled.is_forwarded() ? settled.forwardee() : object;
  }

  /// On failure `header` becomes the winner's. Pairs with load_header, and publishes the rank of
  /// the copy's region.
  bool claim(Address object, Header& header, Header claimed) const {
    if (is_alone_) {
      header_at(object) = claimed;
      return true;
    }
    return std::atomic_ref{header_at(object)}.compare_exchange_strong(header, claimed,
                                                                      std::memory_order_acq_rel);
  }

  RegionView<const Rank> ranks_;
  WorkPool::Lane& lane_;
  CopyBuffer survivors_;
  CopyBuffer old_;
  std::array<CopyBuffer*, kCohorts> buffer_for_;
  bool is_alone_;
  bool has_faults_;
  unsigned index_;
  Evacuation& shared_;
  EvacuationTotals totals_;
  std::vector<RegionIndex> kept_;
};

template <EdgeObserver Observer>
template <class Seed>
EvacuationTotals Evacuation<Observer>::run(const Team& team, const RootSet& roots,
                                           std::size_t seeds, Seed&& seed) {
  WorkPool& work = toolkit_.pause_work;
  Dealer dealer{roots.pieces() + seeds};
  std::mutex mutex;
  EvacuationTotals totals;

  totals.elapsed = team.run("evacuate", [&](unsigned index) {
    const auto start = Clock::now();
    const WorkPool::Shift shift{work};
    Worker worker{*this, index, team.size() == 1};
    dealer.take_each([&](std::size_t piece) {
      const auto seeding_start = Clock::now();
      if (piece < roots.pieces()) {
        roots.for_each_in(piece, [&](Ref& root) { worker.visit_root(root); });
      } else {
        seed(worker, piece - roots.pieces());
      }
      worker.totals_.seeding += Clock::now() - seeding_start;
      work.drain(worker.lane_, worker, kNeverStop);
    });
    work.finish(worker.lane_, worker, kNeverStop);
    worker.close_survivors();

    worker.totals_.working =
        Clock::now() - start - WorkPool::account(worker.lane_, team.record(index));
    team.record(index).copied_bytes += worker.totals_.copied();
    const std::scoped_lock lock{mutex};
    totals.add(worker.totals_);
    kept_.add(worker.kept_);
  });

  kept_.repair(team, toolkit_);
  totals.report(team.pause().record());
  team.pause().record().global_roots += roots.globals();
  return totals;
}

}  // namespace tessera
