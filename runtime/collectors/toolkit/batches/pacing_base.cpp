#include <cmath>

#include <tessera/runtime/collectors/toolkit/batches/pacing_base.hpp>

namespace tessera::internals {

/// The regions without which the evacuation of old ones could not start.
std::size_t PacingBase::full_reserve() const {
  return std::max<std::size_t>(regions_.capacity() / 40, 2);
}

void PacingBase::restore_reserve() {
  if (regions_.count(RegionKind::free) > full_reserve()) reserve_ = full_reserve();
}

std::size_t PacingBase::regions_for(double bytes) const {
  return static_cast<std::size_t>(std::ceil(bytes / real(options_.region_size)));
}

double PacingBase::old_bytes() const {
  return real((regions_.count(RegionKind::old) + regions_.count(RegionKind::survivor) +
               regions_.count(RegionKind::humongous)) *
              options_.region_size);
}

policy::YoungSituation PacingBase::young_situation(double room) const {
  return {.costs = costs_,
          .forecast = young_,
          .room = room,
          .region_size = real(options_.region_size),
          .heap_bytes = real(sizing_.bytes())};
}

policy::MarkingSituation PacingBase::marking_situation(double room, double room_after_cycle,
                                                       double to_trace) const {
  return {.heap_bytes = real(sizing_.bytes()),
          .old_bytes = old_bytes(),
          .room = room,
          .room_after_last_cycle = room_after_cycle,
          .growth_during_cycle = marking_.growth_during_cycle(to_trace),
          .cycle_seconds = marking_.cycle_seconds(to_trace),
          .seconds_lost = marking_.seconds_lost()};
}

void PacingBase::adopt(policy::YoungSize size) {
  constexpr double kLeastEden = 4_KiB;
  const double region_size = real(options_.region_size);
  const double heap_bytes = real(sizing_.bytes());
  size.eden_bytes = std::clamp(size.eden_bytes, kLeastEden, heap_bytes);
  // Whole regions, as the rest of the last would be wasted.
  if (size.promotes_in_place)
    size.eden_bytes = std::max(std::floor(size.eden_bytes / region_size), 1.0) * region_size;
  size.survivor_bytes = options_.survivor_ratio != 0
                            ? size.eden_bytes / options_.survivor_ratio
                            : std::clamp(size.survivor_bytes, 0.0, heap_bytes);
  young_size_ = size;
  choose_tenuring_age();
}

void PacingBase::choose_tenuring_age() {
  tenuring_age_ = std::min(policies_.tenuring->choose(young_.ages(), young_size_.survivor_bytes),
                           options_.max_tenuring_age);
}

// However little room there is, one region of it is for the program.
void PacingBase::set_limits(double spared_bytes, std::size_t old_space_bytes, std::size_t room) {
  eden_limits_ = {
      .bytes = static_cast<std::size_t>(young_size_.eden_bytes),
      .keep_free = reserve_ + std::min(regions_for(spared_bytes), less_by(free_regions(), 1))};
  pretenure_limit_ = old_space_bytes + room / 4 + 1;
}

// A rebuild reads what marking did. It is due in any case if something waits for a compaction.
policy::OldSituation PacingBase::old_situation(std::size_t traced_bytes,
                                               std::size_t freed_regions) {
  const double cycle_seconds = real(traced_bytes) * marking_.seconds_per_byte();
  return {.region_size = real(options_.region_size),
          .cycle_seconds = cycle_seconds,
          .freed_bytes = real(freed_regions * options_.region_size),
          .heap_bytes = real(sizing_.bytes()),
          .rebuild_seconds = std::exchange(lacks_free_run_, false) ? 0 : cycle_seconds};
}

}  // namespace tessera::internals
