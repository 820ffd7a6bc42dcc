#include <utility>

#include <fmt/format.h>

#include <tessera/regions/errors.hpp>
#include <tessera/runtime/collectors/toolkit/generations/region_states.hpp>

namespace tessera::internals {
namespace {

constexpr bool may_follow(RegionState from, RegionState to) {
  using enum RegionState;
  switch (from) {
    case free:
      return to == young || to == old || to == humongous;
    case young:
      return to == in_collection_set || to == old;
    case old:
      return to == batched || to == on_probation || to == free;
    case on_probation:
      return to == old || to == free;
    case batched:
      return to == in_collection_set;
    case in_collection_set:
      return to == free || to == old || to == batched;
    case humongous:
      return to == free;
  }
  return false;
}

}  // namespace

// Other threads may be reading a vacant region's rank, which is right already. So a rank is stored
// only if it differs.
void RegionStates::enter(RegionIndex region, RegionState state, Rank rank) {
  constexpr std::array kNames{
      "free", "young", "old", "on probation", "batched", "in the collection set", "humongous"};
  const RegionState before = std::exchange(entries_[region].state, state);
  if (!may_follow(before, state)) {
    fail(fmt::format("region {} is {}, and cannot become {}", region,
                     kNames.at(static_cast<std::size_t>(before)),
                     kNames.at(static_cast<std::size_t>(state))));
  }
  entries_[region].is_armed = false;
  if (ranks_[region] != rank) ranks_[region] = rank;
}

void RegionStates::make_young(RegionIndex region) {
  enter(region, RegionState::young, Rank::young);
  clear_log_bits(region);
}

// Setting the whole region's bits at once means that promoting an object costs no bit of its own.
void RegionStates::make_old(RegionIndex region, Contents contents) {
  enter_old(region, contents);
  set_unlogged(region);
}

void RegionStates::enter_old(RegionIndex region, Contents contents) {
  enter(region, RegionState::old, Rank::untracked);
  entries_[region].contents = regions_.islands().in(region).empty() ? contents : Contents::any;
  entries_[region].birth = old_regions_made_.fetch_add(1, std::memory_order_relaxed);
}

// The first region stands for the whole object, since every reference points there.
void RegionStates::make_humongous(RegionIndex first) {
  enter(first, RegionState::humongous, Rank::humongous);
}

void RegionStates::on_new_slots(Range slots) {
  if (regions_.of(slots.begin).kind != RegionKind::humongous) return;
  barrier_.log_tables.set_unlogged(slots);
  for (RegionIndex i = geometry_.index_of(slots.begin); i <= geometry_.index_of(slots.end - 1); ++i)
    entries_[i].may_be_unlogged = true;
}

void RegionStates::begin_probation(RegionIndex region) {
  enter(region, RegionState::on_probation, Rank::probation);
}

void RegionStates::end_probation(RegionIndex region) {
  enter(region, RegionState::old, Rank::untracked);
}

void RegionStates::add_to_batch(RegionIndex region, std::size_t batch) {
  enter(region, RegionState::batched, rank_of_batch(batch));
}

// Whatever stays in the region will be old, so its slots are remembered as an old region's are.
void RegionStates::add_to_collection_set(RegionIndex region) {
  enter(region, RegionState::in_collection_set, Rank::untracked);
}

void RegionStates::promote(RegionIndex region) {
  regions_.promote(region);
  barrier_.reset(geometry_.bounds(region));
  make_old(region);
}

void RegionStates::release(RegionIndex region) {
  enter(region, RegionState::free, Rank::untracked);
  const std::size_t count = geometry_.regions_for(regions_[region].objects.size());
  barrier_.reset({geometry_.start_of(region), geometry_.start_of(region + count)});
  if (!regions_.islands().in(region).empty()) clear_log_bits(region);
  regions_.release(region);
}

void RegionStates::arm(RegionIndex young) {
  if (std::exchange(entries_[young].is_armed, true)) return;
  entries_[young].may_be_unlogged = true;
  barrier_.log_tables.standby().fill(geometry_.bounds(young), 0xff);
}

void RegionStates::promote_armed(RegionIndex young) {
  regions_.promote(young);
  enter_old(young, Contents::any);
}

// Other threads may be reading the rank of a young region's islands, which does not change here.
void RegionStates::release_evacuated(RegionIndex region) {
  const Rank rank = regions_.islands().in(region).empty() ? Rank::untracked : Rank::young;
  if (entries_[region].state == RegionState::young)
    enter(region, RegionState::in_collection_set, rank);
  enter(region, RegionState::free, rank);
  regions_.release(region);
}

void RegionStates::rank_vacant_regions(Rank rank) {
  for (const auto& [region, islands] : regions_.islands().all()) {
    if (regions_[region].kind == RegionKind::free) ranks_[region] = rank;
  }
}

void RegionStates::start_afresh(RegionIndex region) {
  const bool is_vacant = !regions_.islands().in(region).empty();
  entries_[region].state = RegionState::free;
  ranks_[region] = is_vacant ? Rank::young : Rank::untracked;
  if (regions_.is_touched(region)) barrier_.reset(geometry_.bounds(region));
  if (is_vacant) clear_log_bits(region);
  if (regions_[region].kind == RegionKind::old) make_old(region);
  if (regions_[region].kind != RegionKind::humongous) return;
  set_unlogged(region);
  if (regions_.starts_objects(region)) make_humongous(region);
}

void RegionStates::set_unlogged(RegionIndex region) {
  entries_[region].may_be_unlogged = true;
  barrier_.log_tables.set_unlogged(geometry_.bounds(region));
}

void RegionStates::clear_log_bits(RegionIndex region) {
  if (std::exchange(entries_[region].may_be_unlogged, false))
    barrier_.log_tables.clear(geometry_.bounds(region));
}

}  // namespace tessera::internals
