#pragma once

#include <tessera/runtime/collectors/toolkit/evacuation/evacuator.hpp>
#include <tessera/runtime/collectors/toolkit/evacuation/pins.hpp>
#include <tessera/runtime/collectors/toolkit/evacuation/retained_regions.hpp>
#include <tessera/runtime/collectors/toolkit/marking/reference_processing.hpp>
#include <tessera/runtime/collectors/toolkit/toolkit.hpp>

namespace tessera::internals {

/// Parallel copying out of a collection set. It never unloads a class, since that takes a trace
/// that follows instances to their classes.
template <EdgeObserver Observer = NoObserver>
class Evacuation {
 public:
  using Worker = Evacuator<Observer>;

  Evacuation(Toolkit& toolkit, const Team& team, CollectionSet& from, Destinations to,
             std::uint64_t soft_cutoff = SoftPolicy::kKeepAll, Observer& observer = no_observer)
      : toolkit_{toolkit},
        team_{team},
        collection_set_{from},
        observer_{observer},
        state_{from,
               to,
               toolkit.geometry,
               toolkit.regions.placement(),
               toolkit.pause_work,
               toolkit.pause_discovery,
               toolkit.controls,
               toolkit.revived,
               toolkit.self_forwarded,
               toolkit.undo_logs} {
    state_.discovery.begin({.soft_cutoff = soft_cutoff});
  }

  /// Before `run`, which may then leave the heap as it was. Its seeds must use `visit_outside`.
  void set_deadline(EvacuationDeadline::Terms terms) {
    state_.deadline = &deadline_.emplace(terms);
    for (UndoLog& log : toolkit_.undo_logs) log.clear();
  }
  bool was_undone() const { return state_.has_overrun(); }

  /// Evacuates what the roots reach, and what `seed(worker, i)` visits for each i below `seeds`.
  /// Whenever the trace has run out, `more_seeds()` may start those again with a new count.
  template <class Seed>
  void run(
      const RootSet& roots, std::size_t seeds, Seed&& seed,
      const std::function<std::size_t()>& more_seeds = [] { return 0; }) {
    const RegionTable::Overdraft overdraft{toolkit_.regions};
    const Unmovable unmovable{toolkit_.regions, toolkit_.world.globals(), collection_set_,
                              state_.destinations.old.goes_round_islands()};
    leave_in_place(unmovable);
    const auto trace_stage = [&](std::string_view phase, EvacuationStage stage, auto own_seed) {
      do {
        Claimer claimer{seeds};
        trace(phase, stage, [&](Worker& worker) {
          if (own_seed(worker)) return true;
          const std::optional<std::size_t> piece = claimer.claim();
          if (piece) seed(worker, *piece);
          return piece.has_value();
        });
      } while (!was_undone() && (seeds = more_seeds()) != 0);
    };

    Claimer root_pieces{roots.pieces()};
    trace_stage("evacuate", EvacuationStage::strong, [&](Worker& worker) {
      const std::optional<std::size_t> piece = root_pieces.claim();
      if (piece) roots.for_each_in(*piece, [&](Ref& root) { worker.visit_root(root); });
      return piece.has_value();
    });
    if (state_.discovery.has_ephemerons() && !was_undone()) {
      trace_stage("trace_ephemerons", EvacuationStage::ephemerons,
                  [](Worker& worker) { return worker.examine_ephemerons(); });
    }
    if (state_.discovery.has_finalizers() && !was_undone()) {
      state_.has_revived = true;
      trace_stage("revive_finalizable", EvacuationStage::reviving,
                  [](Worker& worker) { return worker.revive_finalizable(); });
    }
    if (was_undone()) return undo(unmovable);
    process_references();
    move_identities();
    unmovable.finish([&](RegionIndex region) { return is_retained(region); },
                     state_.self_forwarded);
    retained_.repair(team_, toolkit_.regions, state_.self_forwarded);
    totals_.report(team_.pause().record());
    team_.pause().record().global_roots += roots.globals();
    team_.pause().record().stack_roots += roots.stack_slots();
  }

  void run(const RootSet& roots) {
    run(roots, 0, [](Worker&, std::size_t) {});
  }

  /// After `run`: whether some object could not leave this region.
  bool is_retained(RegionIndex region) const { return retained_.contains(region); }

  /// Frees the regions that are not retained, empties the collection set, and queues the references
  /// that were cleared. Islands stay where they are.
  const EvacuationTotals& finish() {
    for (const RegionIndex region : collection_set_.regions()) {
      if (!is_retained(region)) toolkit_.regions.release(region);
    }
    return finish_after_release();
  }

  /// The same, for a collector that has freed the regions itself.
  const EvacuationTotals& finish_after_release() {
    collection_set_.clear();
    totals_.elapsed += references_.deliver(team_.pause(), toolkit_.references);
    return totals_;
  }

 private:
  template <class Seed>
  void trace(std::string_view phase, EvacuationStage stage, Seed seed) {
    WorkPool& work = toolkit_.pause_work;
    totals_.elapsed += team_.run(phase, [&](unsigned index) {
      const auto start = Clock::now();
      Worker worker{state_, observer_, stage, index, team_.size() == 1};
      work.work_from_seeds(worker.deque_, worker, seed, [this] { return state_.has_overrun(); });
      const WorkPool::Tally& tally = team_.account(index, worker.deque_);
      worker.totals_.working = Clock::now() - start - tally.idle;
      if (stage == EvacuationStage::strong) worker.totals_.seeding = tally.seeding;
      gather(worker);
    });
  }

  void gather(Worker& worker) {
    worker.plabs_.close_survivors();
    team_.record(worker.index_).copied_bytes += worker.totals_.copied();
    const std::scoped_lock lock{mutex_};
    totals_.add(worker.totals_);
    retained_.add(worker.retained_);
    revived_.insert(revived_.end(), worker.revived_.begin(), worker.revived_.end());
  }

  // On one thread, and first, so that no other path gets to a pinned object or an island's slot.
  void leave_in_place(const Unmovable& unmovable) {
    const Islands& islands = toolkit_.regions.islands();
    if (unmovable.others().empty() && islands.all().empty()) return;
    totals_.island_bytes = unmovable.island_bytes();
    retained_.add(unmovable.regions_to_retain());
    Worker worker{state_, observer_, EvacuationStage::strong, 0, true};
    for (const Address object : unmovable.others()) worker.leave_pinned(object);
    islands.for_each([&](Address island) {
      for_each_slot(island, header_at(island), [&](Address slot) {
        if (is_object(slot_at(slot))) worker.visit_root(slot_at(slot));
      });
    });
    worker.deque_.share_all();
    gather(worker);
  }

  // No reference has been cleared or queued yet, and no identity has moved.
  void undo(const Unmovable& unmovable) {
    toolkit_.pause_work.clear();
    toolkit_.pause_discovery.end();
    forget_revived();
    undo_evacuation(team_, toolkit_.pause_work, collection_set_, toolkit_.undo_logs);
    unmovable.finish([](RegionIndex) { return false; }, state_.self_forwarded);
    totals_.was_undone = true;
    team_.pause().record().undone_bytes += totals_.copied();
  }

  void forget_revived() {
    for (const Address object : revived_) toolkit_.revived.word(object) = 0;
  }

  void process_references() {
    Discovery& discovery = toolkit_.pause_discovery;
    totals_.elapsed +=
        references_.process(team_, discovery, state_, [&](unsigned worker, Address slot) {
          const Address target = target_of(slot_at(slot));
          const Address copy = header_at(target).forwardee(target);
          store_ref(slot_at(slot), ref_to(copy));
          if (observer_.filter().tracks_copy(slot, copy)) observer_.on_edge(worker, slot, copy);
        });
    forget_revived();
  }

  void move_identities() {
    IdentityTable& identities = toolkit_.regions.identities();
    if (!identities.was_ever_used()) return;
    std::atomic<std::size_t> count = 0;
    totals_.on_tables = team_.for_each(
        "move_identities", collection_set_.regions().size(), [&](unsigned, std::size_t i) {
          const auto entries = identities.take(collection_set_.regions()[i]);
          if (!entries) return;
          count += entries->size();
          identities.restore(*entries, [&](Address object) {
            const Header header = header_at(object);
            return header.is_forwarded() ? header.forwardee(object) : 0;
          });
        });
    totals_.identities = count;
  }

  Toolkit& toolkit_;
  const Team& team_;
  CollectionSet& collection_set_;
  Observer& observer_;
  EvacuationState state_;
  std::optional<EvacuationDeadline> deadline_;
  std::mutex mutex_;
  EvacuationTotals totals_;
  RetainedRegions retained_;
  std::vector<Address> revived_;
  ReferenceProcessing references_;
};

}  // namespace tessera::internals
