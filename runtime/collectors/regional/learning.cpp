// What Pacing learns from each young pause and each cycle.

#include <cmath>

#include <tessera/barriers/cards/card_barrier.hpp>
#include <tessera/runtime/collectors/regional/pacing.hpp>

namespace tessera::internals::regional {
namespace {

constexpr double kSettingLogBits = 3e-12;  // seconds for a byte

}  // namespace

void Pacing::learn_from_undo(const EvacuationTotals& totals) {
  costs_.per_young_byte.add(in_seconds(totals.elapsed), real(totals.copied()));
  young_.after_undo();
}

void Pacing::learn(const PauseRecord& record, const NextPause& plan, const Measurement& measured) {
  const EvacuationTotals& totals = measured.totals;
  const bool was_hurried = std::exchange(is_hurried_, false);
  if (totals.was_undone) return learn_from_undo(totals);
  const double elapsed = in_seconds(totals.elapsed);
  const double working = std::max(in_seconds(totals.working), 1e-9);
  const double on_slots = elapsed * in_seconds(totals.seeding) / working;
  const double on_walks = elapsed * in_seconds(totals.walking) / working;
  const double on_cards = in_seconds(totals.scanning_cards);
  const double slots =
      real(record.remembered_slots + CardBarrier::kSlotsPerCard * record.scanned_cards);
  const double young_bytes =
      real(totals.copied() - record.old_copied_bytes + totals.self_forwarded_bytes);
  const double old_bytes = real(record.old_copied_bytes);
  if (elapsed > 0.5e-3) parallelism_ = std::max(working / elapsed, 1.0);

  // A pause that finds few cards has still read their tables.
  const double tables = on_cards > 0 ? real(sizing_.bytes()) / 64_KiB : 0;
  stack_work_ = {stack_work_[1], real(record.stack_roots) / WriteBarrier::kStackSlotsPerSlot};
  const double charges = real(record.global_roots * WriteBarrier::kSlotsPerGlobal +
                              totals.identities * WriteBarrier::kSlotsPerHash);
  const double others = stack_work_[1] + charges + 64;
  costs_.per_slot.add(on_slots + on_cards + in_seconds(totals.on_tables), slots + tables + others);
  const double in_place = real(record.promoted_in_place_bytes);
  costs_.per_byte_in_place.add(on_walks + in_place * kSettingLogBits, in_place);
  // The two kinds of copying are mingled, so the time is shared out as the model would have it.
  const double young_weight = young_bytes * costs_.per_young_byte.mean();
  const double old_weight = old_bytes * costs_.per_old_byte.mean();
  const double scale = (elapsed - on_slots - on_walks) / std::max(young_weight + old_weight, 1e-12);
  costs_.per_young_byte.add(young_weight * scale, young_bytes);
  costs_.slots_per_old_byte.add(real(totals.batch_slots) + plan.recalled, old_bytes);
  costs_.per_old_byte.add(old_weight * scale, old_bytes);

  policy::YoungSample sample{
      .eden_bytes = real(measured.eden_bytes),
      .early_bytes = real(measured.early_bytes),
      .early_survivors = real(totals.copied_from(Origin::early_eden)),
      .logged_slots = slots - real(totals.batch_slots) + std::max(charges - plan.recalled, 0.0),
      .promoted_in_place = plan.promotes_in_place,
      .survived = EvacuationTotals::by_age(totals.survived),
      .aged = EvacuationTotals::by_age(totals.aged),
      .pause_seconds = elapsed + on_cards + in_seconds(totals.on_tables),
      .mutator_seconds = in_seconds(record.start - last_pause_end_)};
  sample.survived[0] =
      std::min(sample.survived[0] + real(totals.self_forwarded_bytes), sample.eden_bytes);
  young_.after_pause(sample);
  if (was_hurried && !plan.promotes_in_place && young_.has_short_lives()) nepotism_.after_cure();
  policies_.young_sizing->after_pause(sample);

  if (plan.batches == 0) {
    const double taken = real(last_free_) - real(regions_.count(RegionKind::free));
    marking_.after_growth(std::max(taken, 0.0) * real(options_.region_size),
                          sample.mutator_seconds);
    if (is_eden_cramped_ && record.cause != Cause::requested)
      marking_.after_cramped_pause(
          sample.eden_bytes,
          (young_.fixed_bytes() * costs_.per_young_byte.mean() + stack_seconds()) * parallelism_);
  }
}

void Pacing::learn_from_marking(const std::vector<policy::OldRegion>& marked, bool was_minor) {
  const auto yield_since = [&](std::uint64_t birth) {
    policy::CycleYield yield;
    for (const policy::OldRegion& region : marked) {
      if (region.birth < birth) continue;
      yield.bytes += real(options_.region_size);
      yield.empty_bytes += region.live_bytes == 0 ? real(options_.region_size) : 0;
      yield.live_bytes += real(region.live_bytes);
    }
    return yield;
  };
  was_minor ? minor_.after_minor(yield_since(0))
            : minor_.after_major(yield_since(0), yield_since(births_at_majors_[0]));
  learn_lifetimes(marked);
}

void Pacing::learn_lifetimes(std::vector<policy::OldRegion> marked) {
  const double region_size = real(options_.region_size);
  const double most_copied = in_seconds(options_.pause_goal) / costs_.per_young_byte.mean();
  const auto half = static_cast<std::size_t>(
      std::min(std::ceil(2 * most_copied / region_size), real(marked.size() / 2)));
  if (half == 0) return;
  std::ranges::partial_sort(marked, marked.begin() + static_cast<std::ptrdiff_t>(2 * half),
                            std::greater{}, &policy::OldRegion::birth);
  std::array<double, 2> alive{};
  for (std::size_t i = 0; i < 2 * half; ++i) alive.at(i / half) += real(marked[i].live_bytes);
  const bool has_short_lives =
      young_.after_marking(real(half) * region_size, alive[0], alive[1], most_copied);
  nepotism_.after_marking(has_short_lives);
  if (has_short_lives) policies_.young_sizing->after_short_lives(young_);
}

}  // namespace tessera::internals::regional
