#pragma once

#include <tessera/barriers/log_bits.hpp>
#include <tessera/runtime/collectors/toolkit/collector_base.hpp>
#include <tessera/runtime/collectors/toolkit/sweep.hpp>

namespace tessera::internals {

/// Adds to StopTheWorld or MostlyConcurrent the memory of a collector that moves no object: the
/// program allocates in the holes that a sweep leaves.
template <std::derived_from<CollectorBase> Base>
class NonMoving : public Base {
 protected:
  explicit NonMoving(Toolkit& tools) : Base{tools} {}

  /// Frees every object that has no mark.
  void sweep(const Team& team, const SweepSource& source) {
    sweeper_.free_dead_humongous(source);
    sweeper_.sweep(team, source);
    sweeper_.report(team.pause().record().figures);
  }

  /// The same, for a collector with a write barrier. What survives is old, so its slots become
  /// unlogged. The holes are for new objects, whose stores take the fast path.
  void sweep_and_make_old(const Team& team, SweepSource source) {
    team.for_each("arm", this->toolkit.geometry.count(), [&](unsigned, RegionIndex region) {
      if (source.live_bytes(region) != 0) LogBits::set_unlogged(this->regions[region].objects);
    });
    source.on_freed = LogBits::clear_exactly;
    sweep(team, source);
  }

  Range try_allocate(MemoryRequest request) override {
    return this->take_from(space, request, sweeper_.reserve_against(request));
  }

  void on_failure(MemoryRequest request) override { sweeper_.note_failure(request); }
  void give_back(Range unused) override { space.give_back(unused); }
  std::size_t room(MemoryRequest request) override { return sweeper_.room(request); }
  HoleSpace* space_with_holes() override { return &space; }
  std::string shortage_note() override { return sweeper_.shortage_note(); }

  HoleSpace space{this->regions};

 private:
  Sweeper sweeper_{this->toolkit, space};
};

}  // namespace tessera::internals
