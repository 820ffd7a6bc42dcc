#include <cmath>

#include <tessera/barriers/cards/card_barrier.hpp>
#include <tessera/runtime/collectors/regional/pacing.hpp>

namespace tessera::regional {
namespace {

// Pauses aim at this share of the goal. The rest is for wrong predictions and late workers.
constexpr double kAim = 0.72;

// The young generation's share of a mixed pause, and the size of a batch in the same terms.
constexpr double kYoungShare = 0.35;
constexpr double kBatchShare = 0.2;

constexpr double kSettingLogBits = 3e-12;  // seconds for a byte

constexpr double kLeastEden = 4_KiB;

constexpr double real(std::size_t count) { return static_cast<double>(count); }

}  // namespace

Pacing::Pacing(const HeapOptions& options, const RegionTable& regions, const HeapSizer& sizing,
               WriteBarrier& barrier, const TestControls& controls, BatchedGenerations& generations,
               policy::MarkingForecast& marking)
    : options_{options},
      regions_{regions},
      sizing_{sizing},
      barrier_{barrier},
      controls_{controls},
      generations_{generations},
      marking_{marking} {
  plan_eden(false);
}

/// The regions without which mixed pauses could not start.
std::size_t Pacing::full_reserve() const {
  return std::max<std::size_t>(regions_.capacity() / 40, 2);
}

std::size_t Pacing::room() const {
  return less_by(regions_.count(RegionKind::free), reserve_) * options_.region_size;
}

double Pacing::expected_room() const {
  const double eden = real(generations_.eden().region_bytes());
  return real(room()) + (young_size_.promotes_in_place ? 0 : eden - young_.expected_copies(eden));
}

Pacing::Measurement Pacing::measure_young() const {
  return {.eden_bytes = generations_.eden().used_bytes(),
          .early_bytes = generations_.early_regions() * options_.region_size};
}

Pacing::NextPause Pacing::size_pause(bool is_mixed_phase, bool must_trace) {
  const double eden = real(generations_.eden().used_bytes());
  const bool in_place = (young_size_.promotes_in_place && !must_trace) || !options_.generations ||
                        controls_.forces_promotion_in_place();
  NextPause next{in_place,
                 0,
                 {generations_.old(), tenuring_age_,
                  static_cast<std::size_t>(young_size_.survivor_bytes), generations_.old_leaves()}};
  const double unseen_slots =
      barrier_.counts_every_store() ? 0 : young_.slots_per_byte().mean() * eden;
  const double slots = std::max(real(barrier_.pending_slots()), unseen_slots);
  double seconds = young_.pause_seconds(costs_, eden, slots, in_place);
  double free = real(regions_.count(RegionKind::free) * options_.region_size);
  if (!in_place) free -= young_.expected_copies(eden);

  std::size_t& batches = next.batches;
  for (; is_mixed_phase && batches < generations_.waiting_batches().size(); ++batches) {
    const double live = real(generations_.waiting_batches()[batches].live_bytes);
    const double cost =
        costs_.old_seconds(live, real(generations_.slots_into_waiting_batch(batches).length()));
    // Once Eden has been sized to leave time for it, one batch goes in any case, so the cycle ends.
    const bool is_optional = batches > 0 || !eden_shares_pause_;
    if (is_optional && (seconds + cost > budget() || live * 1.1 > free)) break;
    seconds += cost;
    free -= live * 1.1;
  }
  // A twentieth of Eden may survive unforeseen, and must not be left to one worker.
  const double surprise = eden / 20 * costs_.per_young_byte.mean();
  next.work = from_seconds(std::max(seconds, surprise) * parallelism_);
  return next;
}

void Pacing::learn(const PauseRecord& record, const NextPause& plan, const Measurement& measured) {
  const EvacuationTotals& totals = measured.totals;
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
  costs_.per_slot.add(on_slots + on_cards, slots + tables + real(record.global_roots + 64));
  const double in_place = real(record.promoted_in_place_bytes);
  costs_.per_byte_in_place.add(on_walks + in_place * kSettingLogBits, in_place);
  // The two kinds of copying are mingled, so the time is shared out as the model would have it.
  const double young_weight = young_bytes * costs_.per_young_byte.mean();
  const double old_weight = old_bytes * costs_.per_old_byte.mean();
  const double scale = (elapsed - on_slots - on_walks) / std::max(young_weight + old_weight, 1e-12);
  costs_.per_young_byte.add(young_weight * scale, young_bytes);
  costs_.slots_per_old_byte.add(real(totals.batch_slots), old_bytes);
  costs_.per_old_byte.add(old_weight * scale, old_bytes);

  policy::YoungSample sample{.eden_bytes = real(measured.eden_bytes),
                             .early_bytes = real(measured.early_bytes),
                             .early_survivors = real(totals.copied_from(Origin::early_eden)),
                             .logged_slots = slots - real(totals.batch_slots),
                             .promoted_in_place = plan.promotes_in_place,
                             .survived = EvacuationTotals::by_age(totals.survived),
                             .aged = EvacuationTotals::by_age(totals.aged),
                             .pause_seconds = elapsed + on_cards,
                             .mutator_seconds = in_seconds(record.start - last_pause_end_)};
  sample.survived[0] =
      std::min(sample.survived[0] + real(totals.self_forwarded_bytes), sample.eden_bytes);
  young_.after_pause(sample);
  policies_.young_sizing->after_pause(sample);

  if (plan.batches == 0) {
    const double taken = real(last_free_) - real(regions_.count(RegionKind::free));
    marking_.after_growth(std::max(taken, 0.0) * real(options_.region_size),
                          sample.mutator_seconds);
    if (is_eden_cramped_ && record.cause != Cause::requested)
      marking_.after_cramped_pause(
          sample.eden_bytes, young_.fixed_bytes() * costs_.per_young_byte.mean() * parallelism_);
  }
}

bool Pacing::should_start_marking(std::size_t room_after_cycle) {
  const bool is_concurrent = options_.concurrent_marking;
  return policies_.marking_start->should_start(
      {.heap_bytes = real(sizing_.bytes()),
       .old_bytes = old_bytes(),
       .room = real(room()),
       .room_after_last_cycle = real(room_after_cycle),
       .growth_during_cycle = is_concurrent ? marking_.growth_during_cycle(old_bytes()) : 0,
       .cycle_seconds = marking_.cycle_seconds(old_bytes()),
       .seconds_lost = marking_.seconds_lost()});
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
  if (young_.after_marking(real(half) * region_size, alive[0], alive[1], most_copied))
    policies_.young_sizing->after_short_lives(young_);
}

std::vector<policy::Batch> Pacing::choose_batches(std::vector<policy::OldRegion> regions,
                                                  std::size_t traced_bytes,
                                                  std::size_t freed_regions) {
  const double region_size = real(options_.region_size);
  const double per_byte = costs_.old_seconds(1, costs_.slots_per_old_byte.mean());
  return policy::choose_batches(
      *policies_.old_selection, std::move(regions),
      {.region_size = region_size,
       .cycle_seconds = real(traced_bytes) * marking_.seconds_per_byte(),
       .freed_bytes = real(freed_regions) * region_size,
       .seconds_per_byte = per_byte * parallelism_,
       .heap_bytes = real(sizing_.bytes()),
       .remembered_per_byte = costs_.slots_per_old_byte.cautious() * sizeof(Word)},
      {.live_bytes =
           std::min(budget() * kBatchShare / per_byte, real(full_reserve()) * region_size / 2),
       .bytes_per_repeat = costs_.per_slot.mean() / per_byte});
}

void Pacing::plan_eden(bool is_mixed_phase) {
  eden_shares_pause_ = is_mixed_phase;
  if (regions_.count(RegionKind::free) > full_reserve()) reserve_ = full_reserve();
  const std::size_t region_size = options_.region_size;
  young_size_ = size_young(is_mixed_phase);
  is_eden_cramped_ =
      !young_size_.promotes_in_place && young_size_.eden_bytes >= young_.largest_eden(real(room()));
  tenuring_age_ = std::min(policies_.tenuring->choose(young_.ages(), young_size_.survivor_bytes),
                           options_.max_tenuring_age);
  pretenure_limit_ = generations_.old().region_bytes() + room() / 4 + 1;
  // However little room there is, one region of it is for the program.
  const std::size_t room_regions = room() / region_size;
  const double copy_reserve =
      young_size_.promotes_in_place ? 0 : young_.copy_reserve(young_size_.eden_bytes);
  const auto for_copies = static_cast<std::size_t>(std::ceil(copy_reserve / real(region_size)));
  eden_limits_ = {
      .bytes = static_cast<std::size_t>(young_size_.eden_bytes),
      .keep_free =
          reserve_ + std::min(for_copies, room_regions - std::min<std::size_t>(room_regions, 1))};
  // Each thread hands in a buffer at a pause, however little it holds.
  const std::size_t slack = 2 * LogBuffer::kCapacity;
  barrier_.slot_limit = barrier_.slots().length() + slack +
                        static_cast<std::size_t>(
                            std::min(young_size_.logged_slots, real(sizing_.most_logged_slots())));
  last_pause_end_ = Clock::now();
  last_free_ = regions_.count(RegionKind::free);
}

/// The policy's choice, within what the options and the heap allow.
policy::YoungSize Pacing::size_young(bool is_mixed_phase) {
  const double region_size = real(options_.region_size);
  const double heap_bytes = real(sizing_.bytes());
  policy::YoungSize size = policies_.young_sizing->choose(
      {.costs = costs_,
       .forecast = young_,
       .seconds = budget() * (is_mixed_phase ? kYoungShare : 1),
       .most_seconds = in_seconds(options_.pause_goal) * (is_mixed_phase ? 0.8 : 1),
       .room = real(room()),
       .region_size = region_size,
       .shares_pause = is_mixed_phase,
       .may_promote_in_place = options_.promotion_in_place && options_.generations,
       .heap_bytes = heap_bytes});
  size.promotes_in_place =
      !options_.generations || (size.promotes_in_place && options_.promotion_in_place);
  size.eden_bytes = std::clamp(size.eden_bytes, kLeastEden, heap_bytes);
  // Whole regions, as the rest of the last would be wasted.
  if (size.promotes_in_place)
    size.eden_bytes = std::max(std::floor(size.eden_bytes / region_size), 1.0) * region_size;
  size.survivor_bytes = options_.survivor_ratio != 0
                            ? size.eden_bytes / options_.survivor_ratio
                            : std::clamp(size.survivor_bytes, 0.0, heap_bytes);
  return size;
}

double Pacing::budget() const { return in_seconds(options_.pause_goal) * kAim; }

double Pacing::old_bytes() const {
  return real((regions_.count(RegionKind::old) + regions_.count(RegionKind::survivor) +
               regions_.count(RegionKind::humongous)) *
              options_.region_size);
}

}  // namespace tessera::regional
