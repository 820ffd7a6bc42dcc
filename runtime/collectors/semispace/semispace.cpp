// The semispace collector. The program may fill half of the heap. Then all workers copy what is
// alive into the other half, and the first is free. A half is a set of regions, not one range.
// Humongous objects are not copied and need no second half. They slide together only when a new
// one finds no run of free regions.

#include <tessera/runtime/collectors/semispace/semispace.hpp>
#include <tessera/runtime/collectors/toolkit/compaction.hpp>
#include <tessera/runtime/collectors/toolkit/evacuation.hpp>
#include <tessera/runtime/collectors/toolkit/exhaustion.hpp>
#include <tessera/runtime/collectors/toolkit/verifier.hpp>

namespace tessera {
namespace {

class Semispace final : public Collector {
 public:
  explicit Semispace(Toolkit& toolkit) : toolkit_{toolkit}, regions_{toolkit.regions} {}

  Range allocate(MutatorState& self, MemoryRequest request) override {
    if (const Range memory = try_allocate(request); !memory.empty()) return memory;
    Coordinator coordinator{toolkit_.world, self};
    Range memory = try_allocate(request);
    if (!memory.empty()) return memory;

    const bool is_humongous = toolkit_.geometry.is_humongous(request.needed);
    const Cause cause = is_humongous ? Cause::humongous_allocation : Cause::allocation;
    coordinator.pause(cause, [&](Pause& pause) {
      copy_everything(pause);
      exhaustion_.after_collection(room(), toolkit_.geometry.count());
      if (!exhaustion_.is_hopeless()) memory = try_allocate(request);
      if (!memory.empty()) return;
      compact_as_last_resort(pause);
      exhaustion_.after_collection(room(), toolkit_.geometry.count());
      if (!exhaustion_.is_hopeless()) memory = try_allocate(request);
    });
    if (!memory.empty()) return memory;
    throw exhaustion_.error(regions_, request.needed, live_bytes_,
                            " (semispace keeps half for copying)");
  }

  void collect(MutatorState& self, Collection /*collection*/) override {
    Coordinator{toolkit_.world, self}.pause(Cause::requested,
                                            [&](Pause& pause) { copy_everything(pause); });
  }

  void give_back(Range unused) override { space_.give_back(unused); }
  void verify(Pause& pause) override { verify_heap(regions_, pause); }

 private:
  void copy_everything(Pause& pause) {
    const Team team = toolkit_.team(pause);
    references_.tick();
    const std::uint64_t soft_cutoff = references_.soft_policy().cutoff();
    if (references_.unloadable_classes() != 0) {  // only marking can tell which classes are dead
      marker_.mark_whole_heap(team, soft_cutoff);
      marker_.abandon(team);
    }

    space_.take_regions();
    const std::vector<RegionIndex> from = regions_.in_use();
    for (const RegionIndex region : from) ranks_[region] = Rank::collected_young;
    NoObserver observer;
    Evacuation<NoObserver> evacuation{
        team, {toolkit_, ranks_, {space_, space_}, observer}, from, soft_cutoff};
    evacuation.run(pause.roots());
    for (const RegionIndex region : from) {
      ranks_[region] = Rank::untracked;
      if (!evacuation.was_kept(region)) regions_.release(region);
    }

    const EvacuationTotals& totals = evacuation.finish();
    pause.record().promoted_bytes = 0;
    end_trace(pause, totals.copied() + totals.kept_bytes, toolkit_.pause_discovery);
  }

  void compact_as_last_resort(Pause& pause) {
    const Team team = toolkit_.team(pause);
    space_.take_regions();
    marker_.mark_whole_heap(team, SoftPolicy::kKeepNone);
    end_trace(pause, compact(toolkit_, team, marker_), marker_.discovery());
  }

  void end_trace(Pause& pause, std::size_t live_bytes, const Discovery& discovery) {
    pause.record().live_bytes = live_bytes_ = live_bytes;
    references_.soft_policy().after_trace(
        static_cast<double>(room() * toolkit_.geometry.region_size()),
        discovery.oldest_soft_kept());
    references_.tidy();
  }

  /// The regions that copying may need: one for each that holds small objects.
  std::size_t reserve() const {
    return regions_.count(RegionKind::eden) + regions_.count(RegionKind::old);
  }

  std::size_t room() const {
    const std::size_t free = regions_.count(RegionKind::free);
    return free - std::min(free, reserve());
  }

  Range try_allocate(MemoryRequest request) {
    if (toolkit_.geometry.is_humongous(request.needed)) {
      return regions_.take_humongous(request.needed, reserve());
    }
    return space_.take(request, {.keep_free = reserve() + 1});
  }

  Toolkit& toolkit_;
  RegionTable& regions_;
  References& references_ = toolkit_.references;
  Space space_{regions_, RegionKind::eden};
  PerRegion<Rank> ranks_{toolkit_.geometry, Rank::untracked};
  Marker marker_{toolkit_, toolkit_.options.gc_workers, toolkit_.world.logs().overwritten};
  Exhaustion exhaustion_;
  std::size_t live_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Collector> make_semispace(Toolkit& toolkit) {
  return std::make_unique<Semispace>(toolkit);
}

}  // namespace tessera
