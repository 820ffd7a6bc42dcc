#include <cmath>

#include <tessera/runtime/collectors/regional/pacing.hpp>

namespace tessera::regional {
namespace {

// Pauses aim at this share of the goal. The rest is for wrong predictions and late workers.
constexpr double kAim = 0.72;

// The young generation's share of a mixed pause, and the size of a batch in the same terms.
constexpr double kYoungShare = 0.35;
constexpr double kBatchShare = 0.2;

constexpr double kArming = 3e-12;  // seconds for a byte

constexpr double kLeastEden = 4_KiB;

constexpr double real(std::size_t count) { return static_cast<double>(count); }

}  // namespace

Pacing::Pacing(Toolkit& toolkit, BatchedGenerations& generations)
    : toolkit_{toolkit}, generations_{generations} {
  plan_eden(false);
}

/// The regions without which mixed pauses could not start.
std::size_t Pacing::full_reserve() const {
  return std::max<std::size_t>(toolkit_.regions.capacity() / 40, 2);
}

std::size_t Pacing::room() const {
  const std::size_t free = toolkit_.regions.count(RegionKind::free);
  return (free - std::min(free, reserve_)) * toolkit_.geometry.region_size();
}

double Pacing::expected_room() const {
  const double eden = real(generations_.eden().region_bytes());
  return real(room()) + (plan_.promotes_in_place ? 0 : eden - young_.expected_copies(eden));
}

Pacing::Measurement Pacing::measure_young() const {
  return {.eden_bytes = generations_.eden().used_bytes(),
          .early_bytes = generations_.early_regions() * toolkit_.geometry.region_size()};
}

Pacing::NextPause Pacing::size_pause(bool compacting, bool must_trace) {
  const double eden = real(generations_.eden().used_bytes());
  const bool in_place = (plan_.promotes_in_place && !must_trace) || !toolkit_.options.generations ||
                        toolkit_.controls.forces_promotion_in_place();
  NextPause next{in_place,
                 0,
                 {generations_.old(), tenuring_age_, static_cast<std::size_t>(plan_.survivor_bytes),
                  generations_.old_leaves()}};
  const StoreLogs& logs = toolkit_.world.logs();
  const double uncounted_cards = logs.cards != nullptr ? young_.slots_per_byte().mean() * eden : 0;
  double seconds =
      young_.pause_seconds(costs_, eden, std::max(real(logs.length()), uncounted_cards), in_place);
  double free = real(toolkit_.regions.count(RegionKind::free) * toolkit_.geometry.region_size());
  if (!in_place) free -= young_.expected_copies(eden);

  std::size_t& batches = next.batches;
  for (; compacting && batches < generations_.waiting_batches().size(); ++batches) {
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
  next.work = std::chrono::duration_cast<Duration>(
      std::chrono::duration<double>{std::max(seconds, surprise) * parallelism_});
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
      real(record.remembered_slots + StoreLogs::kSlotsPerCard * record.scanned_cards);
  const double young_bytes = real(totals.copied() - record.old_copied_bytes + totals.kept_bytes);
  const double old_bytes = real(record.old_copied_bytes);
  if (elapsed > 0.5e-3) parallelism_ = std::max(working / elapsed, 1.0);

  // A pause that finds few cards has still read their tables.
  const double tables = on_cards > 0 ? real(toolkit_.sizing.bytes()) / 64_KiB : 0;
  costs_.per_slot.add(on_slots + on_cards, slots + tables + real(record.global_roots + 64));
  const double in_place = real(record.promoted_in_place_bytes);
  costs_.per_byte_in_place.add(on_walks + in_place * kArming, in_place);
  // The two kinds of copying are mingled, so the time is shared out as the model would have it.
  const double young_weight = young_bytes * costs_.per_young_byte.mean();
  const double old_weight = old_bytes * costs_.per_old_byte.mean();
  const double scale = (elapsed - on_slots - on_walks) / std::max(young_weight + old_weight, 1e-12);
  costs_.per_young_byte.add(young_weight * scale, young_bytes);
  costs_.slots_per_old_byte.add(real(totals.batch_slots), old_bytes);
  costs_.per_old_byte.add(old_weight * scale, old_bytes);

  policy::YoungSample sample{.eden_bytes = real(measured.eden_bytes),
                             .early_bytes = real(measured.early_bytes),
                             .early_survivors = real(totals.copied_from(Rank::collected_early)),
                             .logged_slots = slots - real(totals.batch_slots),
                             .promoted_in_place = plan.promotes_in_place,
                             .survived = EvacuationTotals::by_age(totals.survived),
                             .aged = EvacuationTotals::by_age(totals.aged),
                             .pause_seconds = elapsed + on_cards,
                             .mutator_seconds = in_seconds(record.start - last_pause_end_)};
  sample.survived[0] = std::min(sample.survived[0] + real(totals.kept_bytes), sample.eden_bytes);
  young_.after_pause(sample);
  policies_.young_sizing->after_pause(sample);

  if (plan.batches == 0) {
    const double taken = real(last_free_) - real(toolkit_.regions.count(RegionKind::free));
    marking_.after_growth(std::max(taken, 0.0) * real(toolkit_.geometry.region_size()),
                          sample.mutator_seconds);
    if (is_eden_cramped_ && record.cause != Cause::requested)
      marking_.after_cramped_pause(
          sample.eden_bytes, young_.fixed_bytes() * costs_.per_young_byte.mean() * parallelism_);
  }
}

bool Pacing::should_start_marking() {
  if (toolkit_.sizing.is_trace_due()) return true;
  const bool runs_on = toolkit_.options.concurrent_marking;
  return policies_.marking_start->should_start(
      {.heap_bytes = real(toolkit_.sizing.bytes()),
       .old_bytes = old_bytes(),
       .room = real(room()),
       .room_after_last_cycle = real(room_after_cycle_),
       .growth_during_cycle = runs_on ? marking_.growth_during_cycle(old_bytes()) : 0,
       .cycle_seconds = marking_.cycle_seconds(old_bytes()),
       .seconds_lost = marking_.seconds_lost()});
}

void Pacing::learn_lifetimes(std::vector<policy::OldRegion> marked) {
  const double region_size = real(toolkit_.geometry.region_size());
  const double most_copied = in_seconds(toolkit_.options.pause_goal) / costs_.per_young_byte.mean();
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
  const double region_size = real(toolkit_.geometry.region_size());
  const double per_byte = costs_.old_seconds(1, costs_.slots_per_old_byte.mean());
  return policy::choose_batches(
      *policies_.old_selection, std::move(regions),
      {.region_size = region_size,
       .cycle_seconds = real(traced_bytes) * marking_.seconds_per_byte(),
       .freed_bytes = real(freed_regions) * region_size,
       .seconds_per_byte = per_byte * parallelism_,
       .heap_bytes = real(toolkit_.sizing.bytes()),
       .remembered_per_byte = costs_.slots_per_old_byte.cautious() * sizeof(Word)},
      {.live_bytes =
           std::min(budget() * kBatchShare / per_byte, real(full_reserve()) * region_size / 2),
       .bytes_per_repeat = costs_.per_slot.mean() / per_byte});
}

void Pacing::after_marking(std::size_t traced_bytes, Duration unaided) {
  marking_.after_marking(real(traced_bytes), in_seconds(unaided));
}

void Pacing::after_reclaiming(std::size_t live_bytes, HeapSizing::Trace trace) {
  const std::chrono::duration<double> cost{marking_.cycle_seconds(real(live_bytes))};
  toolkit_.sizing.after_trace(live_bytes, room(), std::chrono::duration_cast<Duration>(cost),
                              trace);
  room_after_cycle_ = room();
}

void Pacing::plan_eden(bool compacting) {
  eden_shares_pause_ = compacting;
  if (toolkit_.regions.count(RegionKind::free) > full_reserve()) reserve_ = full_reserve();
  const std::size_t region_size = toolkit_.geometry.region_size();
  plan_ = size_young(compacting);
  is_eden_cramped_ =
      !plan_.promotes_in_place && plan_.eden_bytes >= young_.largest_eden(real(room()));
  tenuring_age_ = std::min(policies_.tenuring->choose(young_.ages(), plan_.survivor_bytes),
                           toolkit_.options.max_tenuring_age);
  pretenure_limit_ = generations_.old().region_bytes() + room() / 4 + 1;
  // However little room there is, one region of it is for the program.
  const std::size_t room_regions = room() / region_size;
  const double copy_reserve = plan_.promotes_in_place ? 0 : young_.copy_reserve(plan_.eden_bytes);
  const auto for_copies = static_cast<std::size_t>(std::ceil(copy_reserve / real(region_size)));
  eden_limits_ = {
      .bytes = static_cast<std::size_t>(plan_.eden_bytes),
      .keep_free =
          reserve_ + std::min(for_copies, room_regions - std::min<std::size_t>(room_regions, 1))};
  StoreLogs& logs = toolkit_.world.logs();
  // Each thread hands in a buffer at a pause, however little it holds.
  const std::size_t slack = 2 * LogBuffer::kCapacity;
  logs.slot_limit =
      logs.slots.length() + slack +
      static_cast<std::size_t>(std::min(plan_.logged_slots, real(toolkit_.most_logged_slots())));
  last_pause_end_ = Clock::now();
  last_free_ = toolkit_.regions.count(RegionKind::free);
}

/// The policy's choice, within what the options and the heap allow.
policy::YoungSize Pacing::size_young(bool compacting) {
  const HeapOptions& options = toolkit_.options;
  const double region_size = real(options.region_size);
  const double heap_bytes = real(toolkit_.sizing.bytes());
  policy::YoungSize size = policies_.young_sizing->choose(
      {.costs = costs_,
       .forecast = young_,
       .seconds = budget() * (compacting ? kYoungShare : 1),
       .most_seconds = in_seconds(options.pause_goal) * (compacting ? 0.8 : 1),
       .room = real(room()),
       .region_size = region_size,
       .shares_pause = compacting,
       .may_promote_in_place = options.promotion_in_place && options.generations,
       .heap_bytes = heap_bytes});
  size.promotes_in_place =
      !options.generations || (size.promotes_in_place && options.promotion_in_place);
  size.eden_bytes = std::clamp(size.eden_bytes, kLeastEden, heap_bytes);
  // Whole regions, as the rest of the last would be wasted.
  if (size.promotes_in_place)
    size.eden_bytes = std::max(std::floor(size.eden_bytes / region_size), 1.0) * region_size;
  size.survivor_bytes = options.survivor_ratio != 0
                            ? size.eden_bytes / options.survivor_ratio
                            : std::clamp(size.survivor_bytes, 0.0, heap_bytes);
  return size;
}

double Pacing::budget() const { return in_seconds(toolkit_.options.pause_goal) * kAim; }

double Pacing::old_bytes() const {
  const RegionTable& regions = toolkit_.regions;
  return real((regions.count(RegionKind::old) + regions.count(RegionKind::survivor) +
               regions.count(RegionKind::humongous)) *
              toolkit_.geometry.region_size());
}

}  // namespace tessera::regional
