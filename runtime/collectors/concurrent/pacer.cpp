#include <cmath>

#include <tessera/runtime/collectors/concurrent/pacer.hpp>

namespace tessera::internals::concurrent {
namespace {

// The runway lets an evacuation take half of the spare cores. A program that leaves none wants
// throughput, and a long one would only make Eden smaller: then it is this many times what the
// program allocates while one core does the work.
constexpr double kShareOfSpareCores = 0.5;
constexpr double kRunwayWithNoCore = 0.75;
constexpr double kNextToNoCore = 0.2;

// Assists aim to end the evacuation within this share of it. The rest is for wrong forecasts.
constexpr double kAimedShare = 0.75;

// In shares of the room. With a core to spare, more evacuations cost the program next to nothing,
// but the assists of one that overruns its forecast make requests queue.
constexpr double kShortestRunway = 1.0 / 32;
constexpr double kShortestRunwayWithCore = 0.25;
constexpr double kLongestRunway = 0.4;
constexpr double kMostOldCopies = 0.25;

// A heap that may grow lends an evacuation this share of its size, for survivors that were not
// forecast. The rest stay where they are, or a large Eden that all survives would double the heap.
constexpr double kMostOverdraft = 0.25;

// A logged slot costs as much as copying this many bytes.
constexpr double kBytesPerSlot = 12;

constexpr double kNoTimeLimit = 1e6;

}  // namespace

Pacer::Pacer(Toolkit& toolkit, BatchedGenerations& generations, const EvacuationCycle& evacuation,
             policy::MarkingForecast& marking)
    : PacingBase{toolkit.options, toolkit.regions, toolkit.sizing, marking},
      toolkit_{toolkit},
      generations_{generations},
      evacuation_{evacuation} {
  plan_eden(true);
}

double Pacer::free_bytes() const { return real(free_regions() * options_.region_size); }

std::size_t Pacer::room() const {
  return static_cast<std::size_t>(free_bytes()) + generations_.eden().region_bytes();
}

/// From 0, for a program that keeps every core busy, to 1.
double Pacer::slack() const { return std::min(spare_cores_.mean() / kNextToNoCore, 1.0); }

double Pacer::runway_for(double seconds) const {
  const double cores = kShareOfSpareCores * std::max(spare_cores_.mean(), kNextToNoCore);
  return std::lerp(kRunwayWithNoCore, std::max(1 / cores, kRunwayWithNoCore), slack()) *
         bytes_per_second_.mean() * seconds;
}

double Pacer::shortest_runway() const {
  return real(room()) * std::lerp(kShortestRunway, kShortestRunwayWithCore, slack());
}

double Pacer::excess_copies() const {
  if (evacuation_.stage() < Stage::copying) return 0;
  return std::max(real(evacuation_.copied_bytes()) - copy_reserve_, 0.0);
}

double Pacer::copies_to_come() const {
  const Stage stage = evacuation_.stage();
  if (stage >= Stage::clearing) return 0;
  if (stage < Stage::copying) return copy_reserve_;
  return std::max(copy_reserve_ - real(evacuation_.copied_bytes()), 0.0);
}

// Marking's assists aim to use four fifths of its room, which would leave the first batches no
// runway. So its use is overstated. With cores to spare, the first part of it is free of assists.
double Pacer::expected_room() const {
  constexpr double kAimedUse = 0.6;
  constexpr double kFreeUse = 0.25;
  const double eden = real(generations_.eden().region_bytes());
  const double to_be_freed = real(evacuation_.unfreed_regions() * options_.region_size);
  const double left = free_bytes() + std::max(to_be_freed - copies_to_come(), 0.0) +
                      (young_size_.promotes_in_place ? 0 : eden - young_.expected_copies(eden));
  const double free_use = kFreeUse * slack();
  const double charged = room_at_snapshot_ * (1 - free_use) - left;
  return left > room_at_snapshot_
             ? left
             : room_at_snapshot_ - charged * (1 - policy::kSpareRoom) / (kAimedUse - free_use);
}

// While one thread waits for a page, the others go on allocating, so the pages must come some way
// ahead. A heap that has not filled one region yet may never collect.
std::size_t Pacer::regions_needed_soon() const {
  if (regions_.used() <= 1) return 0;
  const double eden = real(generations_.eden().region_bytes());
  const double copies =
      evacuation_.stage() >= Stage::copying
          ? copies_to_come()
          : copy_reserve_ * std::min(eden / std::max(young_size_.eden_bytes, 1.0), 1.0);
  const double used = real(regions_.used() * options_.region_size);
  return regions_for(copies +
                     std::min(used / 2, std::clamp(used / 16, real(16_MiB), real(128_MiB))));
}

// In a heap that may grow, copies beyond the forecast leave the runway as it was. It is also a
// little longer than the price knows, so that a program goes on slowly where it would have stopped.
SpaceLimits Pacer::limits_of_runway() const {
  SpaceLimits limits{.keep_free = reserve() + regions_for(copies_to_come())};
  if (may_grow_) {
    limits.overdraft = std::min(regions_.capacity() / 16 + regions_for(excess_copies()),
                                less_by(regions_.limit(), regions_.capacity()));
  }
  if (options_.young_size != 0) limits.bytes = eden_limits().bytes;
  return limits;
}

void Pacer::plan_eden(bool may_grow) {
  may_grow_ = may_grow;
  restore_reserve();
  const double whole = real(room());
  batch_copies_ = std::min(real(generations_.waiting_live_bytes()), whole * kMostOldCopies);
  const double seconds = recent_seconds_ + batch_copies_ * costs_.per_young_byte.mean();
  const double runway = std::clamp(runway_for(seconds), shortest_runway(), whole * kLongestRunway);
  working_room_ = std::min(runway + young_.fixed_bytes(), whole / 2);
  policy::YoungSituation situation = young_situation(whole - runway - batch_copies_);
  situation.seconds = situation.most_seconds = kNoTimeLimit;
  policy::YoungSize size = policies_.young_sizing->choose(situation);
  if (options_.young_size == 0 && !size.promotes_in_place)
    size.eden_bytes = std::min(size.eden_bytes, largest_eden_for_latency());
  adopt(size);
  copy_reserve_ = batch_copies_ +
                  (young_size_.promotes_in_place ? 0 : young_.copy_reserve(young_size_.eden_bytes));
  set_limits(copy_reserve_ + runway, generations_.old().region_bytes(), room());
  toolkit_.barrier.slot_limit = toolkit_.barrier.slots().length() + sizing_.most_logged_slots();
  planned_at_ = Clock::now();
  used_when_planned_ = regions_.used();
}

// One batch goes in any case, so that the marking cycle ends.
FlipPlan Pacer::plan_flip(bool is_reclaiming, bool must_trace) const {
  const SpaceLimits for_copies{.overdraft = regions_for(real(sizing_.bytes()) * kMostOverdraft),
                               .avoids_vacant = true};
  FlipPlan plan{(young_size_.promotes_in_place && !must_trace) ||
                    toolkit_.controls.forces_promotion_in_place(),
                0,
                {generations_.survivor_space(), generations_.old(), for_copies, tenuring_age_,
                 generations_.old_leaves(), reserve(), for_copies}};
  plan.destinations.survivor_limits.bytes = static_cast<std::size_t>(young_size_.survivor_bytes);
  if (!is_reclaiming) return plan;
  const double eden = real(generations_.eden().region_bytes());
  const double young_copies = plan.promotes_in_place ? 0 : young_.copy_reserve(eden);
  double affordable = std::max(batch_copies_, (free_bytes() - young_copies) / 2);
  for (const policy::Batch& batch : generations_.waiting_batches()) {
    affordable -= real(batch.live_bytes);
    if (plan.batches != 0 && affordable < 0) break;
    ++plan.batches;
  }
  return plan;
}

void Pacer::before_flip(const Pause& /*pause*/, const FlipPlan& plan) {
  const auto now = Clock::now();
  bytes_per_second_.add(real(less_by(regions_.used(), used_when_planned_) * options_.region_size),
                        in_seconds(now - planned_at_));
  const double eden = real(std::min(generations_.eden().region_bytes(), eden_limits().bytes * 2));
  sample_ = {.eden_bytes = eden,
             .logged_slots = real(toolkit_.barrier.pending_slots()),
             .promoted_in_place = plan.promotes_in_place,
             .mutator_seconds = in_seconds(now - std::exchange(flipped_at_, now))};
  const double old = old_bytes() - real(generations_.survivor_space().region_bytes()) +
                     (plan.promotes_in_place ? eden : 0);
  marking_.after_growth(std::max(old - std::exchange(old_at_flip_, old), 0.0),
                        sample_.mutator_seconds);

  double old_copies = 0;
  for (const policy::Batch& batch : generations_.waiting_batches().first(plan.batches))
    old_copies += real(batch.live_bytes);
  const double young_copies =
      plan.promotes_in_place ? 0
                             : young_.expected_copies(eden) + young_.ages().expected_survivors();
  copy_reserve_ = old_copies + (plan.promotes_in_place ? 0 : young_.copy_reserve(eden));
  copy_reserve_ = std::min(copy_reserve_, free_bytes() * 0.75);
  expected_seconds_ = (young_copies + old_copies + sample_.logged_slots * kBytesPerSlot) *
                      costs_.per_young_byte.cautious();
  if (plan.promotes_in_place) {
    expected_seconds_ += eden * policy::kScanningByte;
    young_.after_pause(sample_);
    policies_.young_sizing->after_pause(sample_);
  }
  runway_ = std::max(runway_for(expected_seconds_), shortest_runway());
  // The next flip cannot come before this one's work is done.
  longest_runway_ =
      std::max(young_size_.eden_bytes, options_.young_size != 0 ? 0 : runway_ * (1 + slack()));
  // What the program allocates meanwhile is the next Eden, whose own copies will need room.
  const double room_after = free_bytes() + (plan.promotes_in_place ? 0 : eden - young_copies);
  largest_next_eden_ = std::max(young_.largest_eden(room_after), room_after / 4);
  runway_ = std::min({runway_, free_bytes() - copy_reserve_, longest_runway_, largest_next_eden_});
  allocated_.store(0, std::memory_order_relaxed);
}

// Mutators pay for the work that the background threads, at their speed so far, will not have done
// when the runway ends. Beside those they may use nearly all of it, since assists are what a
// request feels most. An evacuation that has passed its forecast is expected to need a fifth more.
// As the room shrinks each byte costs more, so a late one slows the program down before it can stop
// it.
double Pacer::price_of(std::size_t bytes) {
  constexpr double kTimeToWake = 200e-6;
  constexpr double kTimeAtUsualRate = 2e-3;  // so that one large request at the start is no trend
  const double allocated = real(allocated_.fetch_add(bytes, std::memory_order_relaxed) + bytes);
  const double done = in_seconds(evacuation_.work_done());
  const double work_left = std::max({expected_seconds_ - done, done / 5, 1e-4});
  const double elapsed = in_seconds(Clock::now() - flipped_at_);
  const double background = in_seconds(evacuation_.work_done(Worker::background));
  const bool has_core = background + kTimeToWake > elapsed / 2;
  const double free =
      std::min({free_bytes() - copies_to_come(), longest_runway_, largest_next_eden_ - allocated});
  const double bytes_left =
      std::max({runway_ * kAimedShare - allocated, free * (has_core ? 0.8 : 0.25), 1.0});
  const double assumed = has_core ? kTimeAtUsualRate : 0;
  const double done_per_byte =
      (background + assumed) / (allocated + assumed * bytes_per_second_.mean());
  return std::max(work_left / bytes_left - done_per_byte, 0.0);
}

void Pacer::after_evacuation(const PauseRecord& record, const EvacuationCycle::Result& result) {
  const EvacuationTotals& totals = result.totals;
  const double seconds = in_seconds(result.record.background + result.record.assists);
  recent_seconds_ = std::max(seconds, recent_seconds_ * 0.85);
  costs_.per_young_byte.add(seconds, real(totals.copied() + totals.self_forwarded_bytes) +
                                         real(record.remembered_slots) * kBytesPerSlot);
  if (sample_.promoted_in_place) return;
  // A flip that threads have forced, for want of room, may have found Eden's regions nearly empty.
  const double fill = std::min(real(record.young_bytes) / std::max(sample_.eden_bytes, 1.0), 1.0);
  sample_.eden_bytes *= fill;
  sample_.early_bytes = real(result.early_bytes) * fill;
  sample_.early_survivors = real(totals.copied_from(Origin::early_eden));
  sample_.survived = EvacuationTotals::by_age(totals.survived);
  sample_.survived[0] =
      std::min(sample_.survived[0] + real(totals.self_forwarded_bytes), sample_.eden_bytes);
  sample_.aged = EvacuationTotals::by_age(totals.aged);
  sample_.pause_seconds = seconds;
  if (record.kind == PauseKind::young && record.cause != Cause::requested)
    learn_delay(result.record);
  // What survived while the program loaded its data says nothing of the ages that pay afterwards.
  const bool had_short_lives = young_.has_short_lives();
  young_.after_pause(sample_);
  if (young_.has_short_lives() && !had_short_lives) young_.forget_ages();
  policies_.young_sizing->after_pause(sample_);
  if (record.kind == PauseKind::young && record.cause != Cause::requested &&
      sample_.eden_bytes > real(room()) / 4)
    marking_.after_cramped_pause(sample_.eden_bytes,
                                 young_.fixed_bytes() * costs_.per_young_byte.mean());
}

// Requests queue behind healing and assists, for as long as the evacuation lasts. A share of its
// time that went uncounted would let Eden double after each easy evacuation, up to a hard one.
void Pacer::learn_delay(const EvacuationRecord& evacuation) {
  delay_per_byte_.add(in_seconds(evacuation.healing + evacuation.assists) /
                          real(toolkit_.world.allocating_threads()),
                      sample_.eden_bytes);
}

// A smaller Eden shortens that queue, and costs more copying in all. So it shrinks only for a
// program with idle time, and only until half of what it copies would survive an Eden of any size.
double Pacer::largest_eden_for_latency() const {
  constexpr double kMostDelay = 1e-3;
  constexpr double kSmallest = 2_MiB;
  const double by_delay = kMostDelay / std::max(delay_per_byte_.mean() * slack(), 1e-18);
  return std::max(
      {by_delay, young_.fixed_bytes() / std::max(young_.survival().mean(), 1e-6), kSmallest});
}

void Pacer::after_full_collection() {
  young_.forget_survivors();
  if (room() == 0) give_up_reserve();
}

// With cores to spare marking starts sooner, since it shares them with the evacuations and should
// need no assists.
bool Pacer::should_start_marking(std::size_t room_after_cycle) const {
  policy::MarkingSituation situation =
      marking_situation(real(room()) - working_room_,
                        std::max(real(room_after_cycle) - working_room_, 0.0), old_bytes());
  situation.growth_during_cycle *= 1 + 2 * slack();
  return policies_.marking_start->should_start(situation);
}

// No pause bounds a batch, so they only let an evacuation take as much as it has room for.
std::vector<policy::Batch> Pacer::choose_batches(std::vector<policy::OldRegion> regions,
                                                 std::size_t traced_bytes,
                                                 std::size_t freed_regions) {
  const double slots_per_byte = costs_.slots_per_old_byte.mean();
  policy::OldSituation situation = old_situation(traced_bytes, freed_regions);
  situation.seconds_per_byte = costs_.per_young_byte.mean() * (1 + slots_per_byte * kBytesPerSlot);
  situation.remembered_per_byte = slots_per_byte * sizeof(Word);
  return policy::choose_batches(*policies_.old_selection, std::move(regions), situation,
                                {.live_bytes = largest_batch()});
}

}  // namespace tessera::internals::concurrent
