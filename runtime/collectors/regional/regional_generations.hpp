#pragma once

#include <tessera/runtime/collectors/regional/probation.hpp>
#include <tessera/runtime/collectors/toolkit/batches/batched_generations.hpp>
#include <tessera/runtime/collectors/toolkit/young_collection.hpp>

namespace tessera::internals::regional {

/// Generations and batches, with what `regional` knows of the regions that it promotes in place.
class RegionalGenerations : public BatchedGenerations {
 public:
  RegionalGenerations(Toolkit& toolkit, std::size_t writers)
      : BatchedGenerations{toolkit, writers},
        roots_{toolkit.world.settled_roots()},
        regions_{toolkit.regions} {}

  Probation& probation() { return probation_; }

  /// Probation ends if there are any, since its set may have their slots.
  void replace_batches(const Pause& pause, std::vector<policy::Batch> batches) {
    if (!batches.empty()) probation_.end(pause);
    unscanned_.clear();
    set_batches(pause, std::move(batches));
  }

  /// Hands the next few to an evacuation.
  OldRegions take_batches(const Pause& pause, std::size_t count) {
    OldRegions taken;
    for (taken_buffers_.clear(); count > 0; --count) {
      const std::size_t batch = take_batch(pause, taken.regions);
      LogBuffers slots = remembered().batch(batch).take_all();
      taken_buffers_.push_back(slots.size());
      roots_.recall(batch);
      std::ranges::move(slots, std::back_inserter(taken.slots));
    }
    return taken;
  }

  /// After that evacuation was undone. There is no time to look through the regions that became old
  /// in its place. So the batches wait until later pauses have, and the humongous objects that
  /// those regions may refer to are left to marking.
  void put_back(const Pause& pause, OldRegions taken) {
    probation_.end(pause);
    put_back_batches(pause, taken_buffers_.size());
    auto buffer = taken.slots.begin();
    for (std::size_t n = 0; n < taken_buffers_.size(); ++n) {
      for (const auto end = buffer + static_cast<std::ptrdiff_t>(taken_buffers_[n]); buffer != end;)
        slots_into_waiting_batch(n).push(std::move(*buffer++));
    }
    if (!waiting_batches().empty())
      std::ranges::copy(taken.unscanned, std::back_inserter(unscanned_));
    leave_humongous_to_marking();
  }

  /// No batch may be evacuated while there are any.
  std::size_t unscanned_regions() const { return unscanned_.size(); }

  // Their dead objects are still safe to read, since nothing that those refer to has been freed.
  void scan_some(const Team& team, std::size_t count) {
    remember_slots_in(team, std::span{unscanned_}.last(count));
    unscanned_.resize(unscanned_.size() - count);
  }

  /// Makes every young region old where it stands, with no trace: its dead objects wait for the
  /// next marking. They are safe to walk, since all were reachable at some time after the last
  /// pause. Returns those whose slots someone must now look through.
  std::vector<RegionIndex> promote_all_in_place(const Team& team, bool on_probation) {
    std::vector<RegionIndex> young = take_young(team.pause());
    promote_in_place(team, young);
    on_probation ? probation_.admit(team.pause(), young) : probation_.end(team.pause());
    if (regions_.count(RegionKind::humongous) == 0 && waiting_batches().empty()) young.clear();
    return young;
  }

  /// Adds the slots of these regions to the remembered sets. An evacuation would do it as it scans
  /// them.
  void remember_slots_in(const Team& team, std::span<const RegionIndex> promoted) {
    team.for_each("remember_promoted", promoted.size(), [&](unsigned worker, std::size_t i) {
      remember_slots_of(team.pause(), worker, regions_[promoted[i]].objects);
    });
  }

 private:
  SettledRoots roots_;
  RegionTable& regions_;
  Probation probation_{regions_, *this};
  std::vector<std::size_t> taken_buffers_;  // for each batch of the last pause
  std::vector<RegionIndex> unscanned_;
};

}  // namespace tessera::internals::regional
