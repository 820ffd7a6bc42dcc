// What Pacing decides about marking cycles: when one starts, its kind, and what it compacts.

#include <tessera/runtime/collectors/regional/pacing.hpp>

namespace tessera::internals::regional {
namespace {

// The share of a mixed pause that one batch takes.
constexpr double kBatchShare = 0.2;

}  // namespace

bool Pacing::should_start_marking(std::size_t room_after_cycle) {
  if (controls_.forces_minor_cycles() && generations_.probation().regions() != 0) return true;
  const bool is_concurrent = options_.concurrent_marking;
  const double to_trace = should_be_minor(room_after_cycle) ? minor_.expected_live() : old_bytes();
  policy::MarkingSituation situation =
      marking_situation(real(room()), real(room_after_cycle), to_trace);
  if (!is_concurrent) situation.growth_during_cycle = 0;
  return policies_.marking_start->should_start(situation);
}

// A slot is remembered each time that it is written, so the set may outgrow its use.
bool Pacing::wants_probation() const {
  return options_.minor_cycles && options_.concurrent_marking && options_.generations &&
         (minor_.is_promising() || controls_.forces_minor_cycles()) &&
         generations_.probation().slots() <= sizing_.most_logged_slots();
}

bool Pacing::should_be_minor(std::size_t room_after_major) const {
  const double bytes = real(generations_.probation().regions() * options_.region_size);
  if (controls_.forces_minor_cycles()) return bytes > 0;
  return !nepotism_.should_hurry() && minor_.should_be_minor(bytes, real(room_after_major));
}

double Pacing::before_minor_cycle() {
  young_.forget_survivors();
  return minor_.expected_live();
}

void Pacing::before_major_cycle() {
  births_at_majors_ = {births_at_majors_[1], generations_.states().next_birth()};
  young_.forget_survivors();
  is_hurried_ = nepotism_.should_hurry() && young_size_.may_be_undone && options_.generations &&
                options_.promotion_in_place && options_.concurrent_marking;
}

void Pacing::before_full_collection() {
  young_.forget_survivors();
  is_hurried_ = false;
}

std::vector<policy::Batch> Pacing::choose_batches(std::vector<policy::OldRegion> regions,
                                                  std::size_t traced_bytes,
                                                  std::size_t freed_regions) {
  const double per_byte = costs_.old_seconds(1, costs_.slots_per_old_byte.mean());
  policy::OldSituation situation = old_situation(traced_bytes, freed_regions);
  situation.seconds_per_byte = per_byte * parallelism_;
  situation.remembered_per_byte = costs_.slots_per_old_byte.cautious() * sizeof(Word);
  if (is_hurried_) situation.rebuild_seconds = 0;
  return policy::choose_batches(
      *policies_.old_selection, std::move(regions), situation,
      {.live_bytes = std::min(budget() * kBatchShare / per_byte, largest_batch()),
       .bytes_per_repeat = costs_.per_slot.mean() / per_byte});
}

// A hurried cycle's Eden must last through the rebuild too, and may have what has just been freed.
void Pacing::after_cleanup() {
  if (is_hurried_) plan_eden(false);
}

}  // namespace tessera::internals::regional
