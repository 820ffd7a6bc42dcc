// The generational collector: HotSpot's Serial with one worker, and its Parallel with several.
//
// A third of the heap is young: Eden and two survivor spaces, at 8:1:1. When Eden is full, a young
// pause copies what is alive in it and in one survivor space to the other, starting from the roots
// and from the old slots that the write barrier logged. What has survived 15 pauses, or does not
// fit, goes to the old space, where large objects start. When that is full, or the next pause might
// not fit its survivors, the whole heap is marked. Then it slides together, or else the old space
// is swept and the young objects move into its holes.

#include <tessera/runtime/collectors/generational/heap_division.hpp>
#include <tessera/runtime/collectors/policy/policies.hpp>
#include <tessera/runtime/collectors/toolkit/collector_kind.hpp>
#include <tessera/runtime/collectors/toolkit/sweep.hpp>
#include <tessera/runtime/collectors/toolkit/verification/remembered_rule.hpp>
#include <tessera/runtime/collectors/toolkit/young_collection.hpp>

namespace tessera::internals {
namespace {

class Generational final : public StopTheWorld {
 public:
  explicit Generational(Toolkit& tools) : StopTheWorld{tools} {}

 private:
  bool collect_part(const Team& team) override {
    if (division_.is_all_old() || !survivors_would_fit()) return false;
    team.pause().record().kind = PauseKind::young;
    const unsigned age = std::min(tenuring_->choose(ages_, division_.young().survivor_bytes),
                                  toolkit.options.max_tenuring_age);
    const EvacuationTotals totals = evacuate(team, age);
    ages_.after_pause(EvacuationTotals::by_age(totals.survived),
                      EvacuationTotals::by_age(totals.aged));
    copied_.add(static_cast<double>(totals.copied() + totals.self_forwarded_bytes), 1);
    if (team.pause().record().humongous_regions_freed != 0) division_.grow_young();
    tenuring_->report(team.pause().record().figures);
    return division_.old_has_room_for(0);
  }

  Survivors collect_all(const Team& team, const FullCollection& how) override {
    if (sweeps_) {
      mark_and_sweep(team, how.soft_cutoff);
      // A young region whose objects found no room is old now, and its gaps are no holes yet.
      if (evacuate(team, 0).failed_bytes != 0) mark_and_sweep(team, how.soft_cutoff);
      sweeper_.report(team.pause().record().figures);
    } else {
      generations_.compact(team, marker_, how.soft_cutoff);
    }
    ages_.forget_survivors();
    return marker_.survivors();
  }

  void after_sizing(MemoryRequest waiting) override {
    division_.divide(waiting);
    // A new object's first stores skip the barrier, so nobody would know these referrers.
    if (division_.is_all_old()) generations_.leave_humongous_to_marking();
  }

  void mark_and_sweep(const Team& team, std::uint64_t soft_cutoff) {
    marker_.mark_whole_heap(team, soft_cutoff);
    generations_.forget_unmarked(team, marker_);
    sweeper_.sweep(team, {.marks = toolkit.marks,
                          .live_bytes = [&](RegionIndex i) { return marker_.live_bytes(i); },
                          .release = [&](RegionIndex i) { generations_.states().release(i); }});
    marker_.clear(team);
  }

  EvacuationTotals evacuate(const Team& team, unsigned tenuring_age) {
    const EvacuationTotals totals = evacuate_young(
        toolkit, generations_, team,
        {old(), tenuring_age, static_cast<std::size_t>(division_.young().survivor_bytes)});
    free_dead_humongous(toolkit, generations_, team);
    return totals;
  }

  Range try_allocate(MemoryRequest request) override {
    if (toolkit.geometry.is_humongous(request.needed)) {
      if (!division_.old_has_room_for(toolkit.geometry.regions_for(request.needed))) return {};
      const Range object = generations_.take_humongous(request.needed, 0);
      if (division_.is_all_old() && !object.empty())
        generations_.remembered().referrers(object.begin).force_overflow();
      return object;
    }
    if (division_.is_all_old())
      return holes_.take(request, {.keep_free = sweeper_.reserve_against(request)});
    if (request.starts_old) {
      const bool may_grow = division_.old_has_room_for(1) || request.is_last_chance;
      return old().take(request, {.keep_free = may_grow ? 0 : toolkit.geometry.count()});
    }
    const SpaceLimits limits{static_cast<std::size_t>(division_.young().eden_bytes) + 1};
    return generations_.eden().take(toolkit.share_of(limits.bytes, request), limits);
  }

  bool survivors_would_fit() {
    const std::size_t young =
        generations_.eden().used_bytes() + generations_.survivor_space().used_bytes();
    return std::min(copied_.cautious(), static_cast<double>(young)) <=
           static_cast<double>(room({}));
  }

  // Only an object that starts old can be turned away by the holes.
  void on_failure(MemoryRequest request) override {
    const std::size_t in_holes = holes_.hole_bytes() / toolkit.geometry.region_size();
    if (division_.starts_old(request) && in_holes >= toolkit.geometry.regions_for(request.needed))
      sweeper_.note_failure(request);
  }

  Space& old() { return sweeps_ ? static_cast<Space&>(holes_) : generations_.old(); }
  std::size_t room(MemoryRequest request) override {
    return division_.is_all_old() ? sweeper_.room(request) : sweeper_.free_bytes();
  }
  HoleSpace* space_with_holes() override { return sweeps_ ? &holes_ : nullptr; }
  std::string shortage_note() override { return sweeps_ ? sweeper_.shortage_note() : ""; }
  void give_back(Range unused) override {
    (division_.is_all_old() ? old() : generations_.eden()).give_back(unused);
  }
  void on_new_slots(Range slots) override { generations_.states().on_new_slots(slots); }

  void verify(Pause& pause) override {
    verify_heap(regions, pause, RememberedRule{regions, toolkit.barrier, generations_});
  }

  const bool sweeps_ = toolkit.options.old_space == "sweep";
  Generations generations_{toolkit, toolkit.options.gc_workers};
  HoleSpace holes_{regions, [this](RegionIndex region) { generations_.states().make_old(region); }};
  Sweeper sweeper_{toolkit, holes_};
  Marker marker_{toolkit};

  generational::HeapDivision division_{toolkit.options, regions, holes_};
  policy::AgeTable ages_;
  policy::Estimate copied_{0, 1e-3};  // by a young pause
  std::unique_ptr<policy::Tenuring> tenuring_ = policy::chosen<policy::Tenuring>(toolkit.options);
};

Properties configure_generational(HeapOptions& options) {
  if (options.tenuring.empty()) options.tenuring = "fixed";
  if (!options.young_sizing.empty()) policy::chosen<policy::YoungSizing>(options);  // to check it
  options.young_sizing = "fixed";
  const bool sweeps = options.old_space == "sweep";
  return {.copies = true,
          .compacts = !sweeps,
          .sweeps = sweeps,
          .is_generational = true,
          .has_fixed_generations = true,
          .needs_barrier = true,
          .needs_field_log = sweeps};
}

}  // namespace

CollectorKind generational_kind() {
  return {"generational",
          "a copied young generation of fixed size, and an old one collected when full",
          create_collector<Generational>, configure_generational,
          shaping_options_but({"young-size", "survivor-ratio", "max-tenuring-age", "pretenure-size",
                               "tenuring-age", "tenuring", "old-space"})};
}

}  // namespace tessera::internals
