#pragma once

#include <tessera/runtime/collectors/toolkit/evacuator.hpp>
#include <tessera/runtime/collectors/toolkit/kept_regions.hpp>
#include <tessera/runtime/collectors/toolkit/pins.hpp>
#include <tessera/runtime/collectors/toolkit/settlement.hpp>

namespace tessera {

/// Parallel copying out of the `collected` regions, whose ranks must say so. It never unloads a
/// class, since that takes a trace that follows instances to their classes.
template <EdgeObserver Observer>
class Evacuation {
 public:
  using Worker = Evacuator<Observer>;

  Evacuation(const Team& team, EvacuationScene<Observer> scene,
             std::span<const RegionIndex> collected,
             std::uint64_t soft_cutoff = SoftPolicy::kKeepAll)
      : team_{team}, scene_{scene}, toolkit_{scene.toolkit}, collected_{collected} {
    toolkit_.pause_discovery.begin({.soft_cutoff = soft_cutoff});
  }

  /// Evacuates what the roots reach, and what `seed(worker, i)` visits for each i below `seeds`.
  template <class Seed>
  void run(const RootSet& roots, std::size_t seeds, Seed&& seed) {
    const RegionTable::Overdraft overdraft{toolkit_.regions};
    const Unmovable unmovable{toolkit_, collected_,
                              [&](RegionIndex i) { return is_collected(scene_.ranks[i]); },
                              scene_.destinations.old.goes_round_islands()};
    keep(unmovable);
    Dealer dealer{roots.pieces() + seeds};
    trace("evacuate", EvacuationStage::strong, [&](Worker& worker) {
      const std::optional<std::size_t> piece = dealer.take();
      if (!piece) return false;
      if (*piece < roots.pieces()) {
        roots.for_each_in(*piece, [&](Ref& root) { worker.visit_root(root); });
      } else {
        seed(worker, *piece - roots.pieces());
      }
      return true;
    });
    process_references();
    move_identities();
    unmovable.finish([&](RegionIndex region) { return was_kept(region); });
    kept_.repair(team_, toolkit_);
    totals_.report(team_.pause().record());
    team_.pause().record().global_roots += roots.globals();
  }

  void run(const RootSet& roots) {
    run(roots, 0, [](Worker&, std::size_t) {});
  }

  /// After `run`, every other collected region holds nothing alive but islands, and is to be
  /// released.
  bool was_kept(RegionIndex region) const { return kept_.contains(region); }

  /// Once the collected regions have been freed or made old: queues what was cleared.
  const EvacuationTotals& finish() {
    totals_.elapsed += deliveries_.deliver(team_.pause(), toolkit_.references);
    return totals_;
  }

 private:
  template <class Seed>
  void trace(std::string_view phase, EvacuationStage stage, Seed seed) {
    WorkPool& work = toolkit_.pause_work;
    totals_.elapsed += team_.run(phase, [&](unsigned index) {
      const auto start = Clock::now();
      Worker worker{scene_, stage, index, team_.size() == 1};
      work.work_from_seeds(worker.lane_, worker, seed);
      const WorkPool::Tally& tally = team_.account(index, worker.lane_);
      worker.totals_.working = Clock::now() - start - tally.idle;
      if (stage == EvacuationStage::strong) worker.totals_.seeding = tally.seeding;
      gather(worker);
    });
  }

  void gather(Worker& worker) {
    worker.close_survivors();
    team_.record(worker.index_).copied_bytes += worker.totals_.copied();
    const std::scoped_lock lock{mutex_};
    totals_.add(worker.totals_);
    kept_.add(worker.kept_);
    revived_.insert(revived_.end(), worker.revived_.begin(), worker.revived_.end());
  }

  // On one thread, and first, so that no other path gets to a pinned object or an island's slot.
  void keep(const Unmovable& unmovable) {
    const Islands& islands = toolkit_.regions.islands();
    if (unmovable.others().empty() && islands.all().empty()) return;
    totals_.island_bytes = unmovable.island_bytes();
    kept_.add(unmovable.blocked_regions());
    Worker worker{scene_, EvacuationStage::strong, 0, true};
    for (const Address object : unmovable.others()) worker.pin(object);
    islands.for_each([&](Address island) {
      for_each_slot(island, header_at(island), [&](Address slot) {
        if (is_object(slot_at(slot))) worker.visit_root(slot_at(slot));
      });
    });
    worker.lane_.shelve_all();
    gather(worker);
  }

  void process_references() {
    Discovery& discovery = toolkit_.pause_discovery;
    if (discovery.has_ephemerons()) {
      trace("trace_ephemerons", EvacuationStage::ephemerons,
            [](Worker& w) { return w.examine_ephemerons(); });
    }
    if (discovery.has_finalizers()) {
      scene_.has_revived = true;
      trace("revive_finalizable", EvacuationStage::reviving,
            [](Worker& w) { return w.revive_finalizable(); });
    }
    totals_.elapsed +=
        deliveries_.settle(team_, discovery, scene_, [&](unsigned worker, Address slot) {
          const Address target = target_of(slot_at(slot));
          scene_.redirect(worker, scene_.ranks.view(), slot,
                          scene_.home_of(target, header_at(target)));
        });
    for (const Address object : revived_) toolkit_.revived.word(object) = 0;
  }

  void move_identities() {
    IdentityTable& identities = toolkit_.regions.identities();
    if (!identities.was_ever_used()) return;
    totals_.elapsed +=
        team_.for_each("move_identities", collected_.size(), [&](unsigned, std::size_t i) {
          const auto entries = identities.take(collected_[i]);
          if (!entries) return;
          identities.restore(*entries, [&](Address object) {
            const Header header = header_at(object);
            return header.is_settled() ? scene_.home_of(object, header) : 0;
          });
        });
  }

  const Team& team_;
  EvacuationScene<Observer> scene_;
  Toolkit& toolkit_;
  std::span<const RegionIndex> collected_;

  std::mutex mutex_;
  EvacuationTotals totals_;
  KeptRegions kept_;
  std::vector<Address> revived_;
  Deliveries deliveries_;
};

}  // namespace tessera
